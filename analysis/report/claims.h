// This header has moved.
#include "report/gate/gate.h"
