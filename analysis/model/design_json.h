// The former home of design_to_json.
#pragma once

#include "model/design.h"
