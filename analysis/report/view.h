// This header has moved.
#include "report/experiment/view.h"
