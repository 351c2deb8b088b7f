#pragma once

#include "import/formats.h"
#include "model/builtin_metrics.h"
