#pragma once

#include <string>
#include <string_view>

#include "base/json.h"
#include "detect/finding.h"

// Each takes a result that has `findings`, as detect::ToJson gives them. A finding may also have
// `path`, its file.
namespace weir::cli {

// A test case for each finding, which fails from `fail_on` up.
std::string JunitReport(const Json& result, detect::Severity fail_on = detect::Severity::kBreaking,
                        std::string_view suite = "weir scan");

// GitHub Actions workflow commands, one line a finding.
std::string GithubReport(const Json& result);

// One page that needs no network and runs no script. It also reads a scan's `timeline` and `series`,
// and each finding's place in them, `at`.
std::string HtmlReport(const Json& scan, const std::string& subject);

}  // namespace weir::cli
