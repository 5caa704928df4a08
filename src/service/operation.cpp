#include "service/operation.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "service/task.h"
#include "service/workspace.h"

namespace weir::service {
namespace {

std::vector<Operation>& OperationTable() {
  static std::vector<Operation> operations;
  return operations;
}

void CheckArgumentType(const Parameter& parameter, const Json& value) {
  try {
    switch (parameter.type) {
      case Parameter::Type::kText:
        return static_cast<void>(value.AsString());
      case Parameter::Type::kInteger:
        if (value.AsInt() < 0) Fail(ErrorCode::kInvalid, "expected zero or more");
        return;
      case Parameter::Type::kBool:
        return static_cast<void>(value.AsBool());
      case Parameter::Type::kList:
        return static_cast<void>(value.AsStrings());
      case Parameter::Type::kObject:
        if (!value.is_object()) Fail(ErrorCode::kInvalid, "expected an object");
    }
  } catch (const Error& error) {
    Fail(ErrorCode::kInvalid, "{}: {}", parameter.name, error.what());
  }
}

void CheckArguments(const Operation& operation, const Json& arguments) {
  if (!arguments.is_object() && !arguments.is_null())
    Fail(ErrorCode::kInvalid, "the arguments must be a JSON object");
  std::vector<std::string> names;
  for (const Parameter& parameter : operation.parameters) {
    names.push_back(parameter.name);
    const Json& value = arguments[parameter.name];
    if (!value.is_null()) CheckArgumentType(parameter, value);
    if (value.is_null() && parameter.required) Fail(ErrorCode::kInvalid, "{} is missing", parameter.name);
  }
  for (const Json::Member& given : arguments.members()) {
    if (std::find(names.begin(), names.end(), given.key) != names.end()) continue;
    Fail(ErrorCode::kInvalid, "unknown argument '{}'; {} takes {}", Shorten(given.key, 60), operation.name,
         names.empty() ? "none" : ListInWords(names));
  }
}

}  // namespace

OperationRegistration::OperationRegistration(std::initializer_list<Operation> operations) {
  std::vector<Operation>& table = OperationTable();
  for (const Operation& operation : operations) {
    table.insert(
        std::find_if(table.begin(), table.end(), [&](const Operation& o) { return o.name > operation.name; }),
        operation);
  }
}

const std::vector<Operation>& Operations() { return OperationTable(); }

const Operation& FindOperation(std::string_view name) {
  for (const Operation& operation : Operations()) {
    if (operation.name == name) return operation;
  }
  Fail(ErrorCode::kNotFound, "there is no operation '{}'", name);
}

Json Run(Workspace& workspace, std::string_view name, const Json& arguments, const Caller& caller,
         ByteSource* body) {
  const Operation& operation = FindOperation(name);
  WEIR_CHECK((workspace.lock() || !operation.writes()) && (body != nullptr || !operation.takes_body));
  CheckArguments(operation, arguments);
  if (operation.writes() && !workspace.serving())
    cluster::RequireInForce(workspace.tables(), workspace.config().digest);
  return operation.run({workspace, arguments, caller, body});
}

}  // namespace weir::service
