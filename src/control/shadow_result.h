#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "control/resolution.h"
#include "detect/finding.h"
#include "repair/proof/evidence.h"

namespace weir::control {

// Without the values of sensitive fields.
struct RepairedSample {
  std::string batch;
  uint64_t line = 0;
  Json before;
  Json after;

  void Members(auto& member) {
    member("batch", batch);
    member("line", line);
    member("before", before);
    member("after", after);
  }
};

struct OfferedResend {
  std::string batch;
  Sequence sequence;
  std::string sha256;
  std::string replaces_from;
  std::string replaces_through;

  void Members(auto& member) {
    member("batch", batch);
    member("sequence", sequence);
    member("sha256", sha256);
    member("replaces_from", replaces_from);
    member("replaces_through", replaces_through);
  }
};

// What a shadow run found. What it did not get to, or what is for the other kind of candidate, is unset.
struct ShadowResult {
  std::string incident;
  std::string feed;
  Resolution kind = Resolution::kNone;  // A repair or a resend.
  bool passed = false;
  std::string sha256;
  int64_t backlog = 0;
  Sequence pin;  // The log's end, at the time.
  size_t batches = 0;
  std::optional<std::string> covers_through;  // The repair's last batch, if the change has ended already.
  std::optional<Sequence> covers_through_sequence;
  std::optional<std::vector<std::string>> steps;
  std::optional<size_t> examples;
  std::optional<int64_t> records;
  std::optional<int64_t> changed;
  std::optional<std::map<std::string, int64_t>> aside;  // By side stream.
  std::optional<std::vector<std::string>>
      removes;  // Fields outside the incident's that the repair takes away.
  std::optional<std::vector<RepairedSample>> samples;
  std::optional<std::vector<repair::Evidence>> evidence;
  std::optional<std::vector<OfferedResend>> resends;
  std::optional<int64_t> resent_records;
  std::optional<std::vector<std::string>> already_delivered;
  std::optional<std::vector<detect::Finding>> findings;  // That remain.
  std::optional<std::map<std::string, int64_t>> backlog_by_product;
  std::vector<std::string> problems;
  std::vector<std::string> shares_fields_with;

  void Members(auto& member) {
    member("incident", incident);
    member("feed", feed);
    member("kind", kind);
    member("passed", passed);
    member("sha256", sha256);
    member("backlog", backlog);
    member("pin", pin);
    member("batches", batches);
    member("covers_through", covers_through);
    member("covers_through_sequence", covers_through_sequence);
    member("steps", steps);
    member("examples", examples);
    member("records", records);
    member("changed", changed);
    member("aside", aside);
    member("removes", removes);
    member("samples", samples);
    member("evidence", evidence);
    member("resends", resends);
    member("resent_records", resent_records);
    member("already_delivered", already_delivered);
    member("findings", findings);
    member("backlog_by_product", backlog_by_product);
    member("problems", problems);
    member("shares_fields_with", shares_fields_with);
  }
};

Json ToJson(const ShadowResult& result);
ShadowResult ShadowResultFromJson(const Json& json);

}  // namespace weir::control
