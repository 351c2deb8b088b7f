#include "hostlib/pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

struct Pool {
    cpu_set_t cpus;
    pthread_t helpers[CPU_SETSIZE];
    int helper_count;

    pthread_mutex_t mutex; /* guards all that follows */
    pthread_cond_t posted, finished;
    PoolJob *job;
    const void *data;
    int count, next, unfinished;
    int seats; /* helpers that may still join this run */
    bool failed, closing;
};

/* Called with the mutex held. */
static void work(Pool *pool)
{
    while (pool->next < pool->count) {
        int index = pool->next++;
        pthread_mutex_unlock(&pool->mutex);
        bool ok = pool->job(pool->data, index);
        pthread_mutex_lock(&pool->mutex);
        pool->failed |= !ok;
        if (--pool->unfinished == 0)
            pthread_cond_signal(&pool->finished);
    }
}

static void *help(void *argument)
{
    Pool *pool = argument;
    pthread_mutex_lock(&pool->mutex);
    while (!pool->closing) {
        if (pool->seats > 0) {
            pool->seats--;
            work(pool);
        } else {
            pthread_cond_wait(&pool->posted, &pool->mutex);
        }
    }
    pthread_mutex_unlock(&pool->mutex);
    return NULL;
}

/* Helpers keep off the caller's CPU: Linux tends to wake a thread beside its waker, and a trial
 * can be over before the balancer parts them. */
static bool start_helpers(Pool *pool, int wanted)
{
    if (pool->helper_count >= wanted)
        return true;
    cpu_set_t others = pool->cpus;
    int own = sched_getcpu();
    if (own >= 0 && CPU_COUNT(&others) > 1)
        CPU_CLR(own, &others);
    for (; pool->helper_count < wanted; pool->helper_count++) {
        pthread_t *helper = &pool->helpers[pool->helper_count];
        if (pthread_create(helper, NULL, help, pool) != 0)
            return false;
        pthread_setaffinity_np(*helper, sizeof others, &others);
    }
    return true;
}

Pool *pool_new(void)
{
    Pool *pool = malloc(sizeof *pool);
    if (!pool)
        return NULL;
    *pool = (Pool){.mutex = PTHREAD_MUTEX_INITIALIZER,
                   .posted = PTHREAD_COND_INITIALIZER,
                   .finished = PTHREAD_COND_INITIALIZER};
    if (sched_getaffinity(0, sizeof pool->cpus, &pool->cpus) != 0)
        CPU_SET(0, &pool->cpus);
    return pool;
}

void pool_free(Pool *pool)
{
    pthread_mutex_lock(&pool->mutex);
    pool->closing = true;
    pthread_cond_broadcast(&pool->posted);
    pthread_mutex_unlock(&pool->mutex);
    for (int index = 0; index < pool->helper_count; index++)
        pthread_join(pool->helpers[index], NULL);
    free(pool);
}

int pool_cpu_count(const Pool *pool)
{
    return CPU_COUNT(&pool->cpus);
}

bool pool_run(Pool *pool, int threads, int count, PoolJob *job, const void *data)
{
    if (!start_helpers(pool, threads - 1))
        return false;
    pthread_mutex_lock(&pool->mutex);
    pool->job = job;
    pool->data = data;
    pool->count = pool->unfinished = count;
    pool->next = 0;
    pool->failed = false;
    pool->seats = threads - 1;
    if (pool->seats > 0)
        pthread_cond_broadcast(&pool->posted);
    work(pool);
    while (pool->unfinished > 0)
        pthread_cond_wait(&pool->finished, &pool->mutex);
    pool->seats = 0;
    bool ok = !pool->failed;
    pthread_mutex_unlock(&pool->mutex);
    return ok;
}
