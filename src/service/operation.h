#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/json.h"

namespace weir::service {

class Workspace;

// What a caller over the network needs. kLocal is for those who can write the state folder.
enum class Role { kIngest, kRead, kOperate, kApprove, kLocal };

struct Caller {
  std::string name;  // For the audit trail.
  bool may_run_programs = false;
  bool may_clear_holds = true;  // Those for unknown lineage, by the lineage that it posts.
};

struct Parameter {
  enum class Type { kText, kInteger, kBool, kList, kObject };  // A list holds text.
  std::string name;
  std::string help;
  Type type = Type::kText;
  bool required = false;
};

struct Call {
  Workspace& workspace;
  const Json& arguments;  // Checked against the parameters.
  const Caller& caller;
  ByteSource* body;  // Set if the operation takes one.

  const std::string& Text(std::string_view name) const { return arguments[name].text(); }
};

// One thing that Weir can be asked. The command line, HTTP and MCP all go through these.
struct Operation {
  std::string name;  // "repair.test"
  std::string summary;
  Role role = Role::kLocal;
  // "POST /v1/incidents/{id}/shadow". Names in braces are parameters. Only GET operations work without
  // the state folder's lock, so they must not write.
  std::string route;
  std::vector<Parameter> parameters;
  std::function<Json(const Call&)> run;
  bool takes_body = false;  // Raw bytes, beside the arguments.

  bool writes() const { return !route.starts_with("GET "); }
};

// A file of src/service/operations adds its operations with a constant of this type.
struct OperationRegistration {
  OperationRegistration(std::initializer_list<Operation> operations);
};

const std::vector<Operation>& Operations();  // By name.
const Operation& FindOperation(std::string_view name);

// Checks the arguments and runs the operation. The front end has checked the caller's role.
Json Run(Workspace& workspace, std::string_view operation, const Json& arguments, const Caller& caller,
         ByteSource* body = nullptr);

}  // namespace weir::service
