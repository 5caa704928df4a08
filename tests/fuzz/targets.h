#pragma once

#include <map>
#include <string>
#include <string_view>

// Each target feeds arbitrary bytes to one parser, and aborts if a property of it fails. libFuzzer runs
// them under scripts/fuzz, and the unit tests run them over cases/TARGET.
namespace weir::fuzz {

void Avro(std::string_view input);
void Csv(std::string_view input);
void FieldPaths(std::string_view input);
void LogSegments(std::string_view input);
void Repairs(std::string_view input);

using Target = void (*)(std::string_view input);

inline const std::map<std::string, Target>& Targets() {
  static const std::map<std::string, Target> targets = {
      {"avro", Avro}, {"csv", Csv}, {"field_path", FieldPaths}, {"log", LogSegments}, {"repair", Repairs}};
  return targets;
}

}  // namespace weir::fuzz
