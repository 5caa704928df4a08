#pragma once

#include "base/file_system.h"
#include "base/json.h"
#include "time/time.h"

// What can be asked about a contract's file with no configuration and no state.
namespace weir::service {

// {objects: [...]}, each as schema::ToJson gives it. All of them unless `object` names one.
Json DescribeContractFile(FileSystem& files, const std::string& path, const std::string& object);

// Holds schema files and data files to a contract. `arguments` are those of `weir contract check`.
// Gives {passed, findings, unenforced}.
Json CheckAgainstContract(FileSystem& files, const Clock& clock, const Json& arguments);

}  // namespace weir::service
