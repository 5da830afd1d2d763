#ifndef QSHIELD_SHIMS_COMMANDS_H
#define QSHIELD_SHIMS_COMMANDS_H

#include "common/commands.h"

#endif
