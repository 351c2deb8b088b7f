// This header has moved.
#include "report/format/page.h"
