#pragma once

#include <string>

#include "net/subprocess.h"

namespace weir::net {

// Makes a program's error output fit for logs and alerts. It hides the values of `command`'s own
// environment, of inherited variables that its arguments contain or whose names suggest a secret, and
// passwords in URLs and `password=` pairs among them. Values under six characters are left, unless
// they are such passwords.
std::string HideSecrets(std::string text, const ProcessOptions& command);

}  // namespace weir::net
