#include "upkeep/erase/repair_files.h"

#include <algorithm>

#include "base/error.h"
#include "base/setting.h"

namespace weir::upkeep {
namespace {

// Nothing unless it reads back as the same steps.
std::optional<std::string> OnlySteps(control::Repairs& repairs, const repair::Repair& repair,
                                     const Setting& file) {
  try {
    const Json steps = file["steps"].AsJson();
    std::string text = "# An erasure took out the examples and comments. The steps are unchanged.\nsteps:\n";
    for (const Setting& step : file["steps"].Items()) text += "  - " + step.AsJson().Dump() + "\n";
    const repair::Repair trimmed = repair::Repair::Parse(
        text, "repair",
        [&](const std::string&, const std::string& program) { return repairs.FileBytes(program); });
    if (Setting::Parse(text, "repair")["steps"].AsJson() != steps ||
        trimmed.DescribeSteps() != repair.DescribeSteps())
      return {};
    return text;
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

std::vector<std::string> TrimRepairFiles(control::Repairs& repairs, const std::string& feed,
                                         const std::function<bool(std::string_view)>& quotes) {
  std::vector<std::string> quoting;
  for (const std::string& sha256 : repairs.StoredFor(feed)) {
    const repair::Repair repair = repairs.Load(sha256);
    const std::string stored = repairs.FileBytes(sha256);
    const Setting file = Setting::Parse(stored, "repair");
    bool clean = !file.Has("examples") && !quotes(stored);
    if (const std::optional<std::string> text = clean ? std::nullopt : OnlySteps(repairs, repair, file)) {
      repairs.Replace(sha256, *text);
      clean = !quotes(*text);
    }
    if (!clean ||
        std::ranges::any_of(repair.programs(), [&](const auto& program) { return quotes(program.second); }))
      quoting.push_back(sha256);
  }
  return quoting;
}

}  // namespace weir::upkeep
