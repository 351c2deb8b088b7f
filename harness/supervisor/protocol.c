#include "supervisor/protocol.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

typedef union {
    struct cmsghdr alignment;
    char bytes[CMSG_SPACE(sizeof(Descriptors))];
} Control;

static void attach(struct msghdr *message, Control *control, const Descriptors *descriptors)
{
    size_t bytes = descriptors->count * sizeof(int);
    message->msg_control = control;
    message->msg_controllen = CMSG_SPACE(bytes);
    struct cmsghdr *header = &control->alignment;
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    header->cmsg_len = CMSG_LEN(bytes);
    memcpy(CMSG_DATA(header), descriptors->fds, bytes);
}

static size_t advance(struct iovec *part, size_t bytes)
{
    size_t taken = bytes < part->iov_len ? bytes : part->iov_len;
    if (taken > 0)
        *part = (struct iovec){(char *)part->iov_base + taken, part->iov_len - taken};
    return bytes - taken;
}

bool channel_send(int channel, const void *head, size_t head_bytes, const void *text,
                  size_t text_bytes, const Descriptors *descriptors)
{
    struct iovec parts[] = {{(void *)head, head_bytes}, {(void *)text, text_bytes}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
    Control control = {.bytes = {0}};
    if (descriptors && descriptors->count > 0)
        attach(&message, &control, descriptors);
    while (parts[0].iov_len + parts[1].iov_len > 0) {
        ssize_t sent = TEMP_FAILURE_RETRY(sendmsg(channel, &message, MSG_NOSIGNAL));
        if (sent < 0)
            return false;
        advance(&parts[1], advance(&parts[0], sent));
        message.msg_control = NULL;
        message.msg_controllen = 0;
    }
    return true;
}

bool channel_receive(int channel, void *bytes, size_t count, Descriptors *descriptors)
{
    struct iovec part = {bytes, count};
    while (part.iov_len > 0) {
        Control control;
        struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
        if (descriptors) {
            message.msg_control = &control;
            message.msg_controllen = CMSG_SPACE(sizeof descriptors->fds);
        }
        ssize_t got = TEMP_FAILURE_RETRY(recvmsg(channel, &message, MSG_CMSG_CLOEXEC));
        if (got <= 0)
            return false;
        const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
        if (descriptors && header) {
            descriptors->count = (header->cmsg_len - CMSG_LEN(0)) / sizeof(int);
            memcpy(descriptors->fds, CMSG_DATA(header), descriptors->count * sizeof(int));
        }
        advance(&part, got);
    }
    return true;
}

void descriptors_close(Descriptors *descriptors)
{
    while (descriptors->count > 0)
        close(descriptors->fds[--descriptors->count]);
}
