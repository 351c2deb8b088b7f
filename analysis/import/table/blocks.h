#pragma once
#include "import/formats.h"
