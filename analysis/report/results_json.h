// This header has moved.
#include "report/experiment/experiment.h"
