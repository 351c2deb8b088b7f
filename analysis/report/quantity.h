// This header has moved.
#include "report/format/quantity.h"
