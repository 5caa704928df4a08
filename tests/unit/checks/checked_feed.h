#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/error.h"
#include "detect/checks/checks.h"

namespace weir::detect {

// Drives checks as a baseline does, a batch a day, and restarts them from their saved state each time.
class CheckedFeed {
 public:
  explicit CheckedFeed(Options options) : options_(std::move(options)), checks_(MakeChecks(options_)) {}

  // `found` stands for what the detectors saw.
  std::vector<Finding> Feed(const std::string& csv, const std::vector<Finding>& found = {},
                            bool stream = false) {
    Restart();
    ++day_;
    const auto reader = record::OpenReader(StringSource(csv), "batch.csv");
    const BatchRef batch{.sequence = {day_}, .name = fmt::format("day{}", day_), .stream = stream};
    std::vector<std::unique_ptr<Observer>> observers;
    for (const auto& check : checks_) observers.emplace_back(check->MakeObserver())->Begin(*reader);
    for (record::Record record; reader->Next(record);) {
      for (const auto& observer : observers) observer->Observe(record);
    }
    for (size_t i = 0; i < checks_.size(); ++i) checks_[i]->Take(batch, *observers[i]->Finish());
    std::vector<Finding> shown;
    for (const auto& check : checks_) {
      for (Finding& finding : check->Judge(Time(std::chrono::days(day_)), found))
        shown.push_back(std::move(finding));
    }
    std::vector<Finding> open = shown;
    open.insert(open.end(), found.begin(), found.end());
    for (const auto& check : checks_) check->Learn(open);
    return shown;
  }

  void Accept(const std::vector<Finding>& findings) {
    for (const auto& check : checks_) check->Accept(findings);
  }

  const Checks& checks() const { return checks_; }
  Sequence last() const { return {day_}; }

 private:
  void Restart() {
    Checks fresh = MakeChecks(options_);
    for (size_t i = 0; i < fresh.size(); ++i) fresh[i]->Load(Json::Parse(checks_[i]->Save().Dump()));
    checks_ = std::move(fresh);
  }

  Options options_;
  Checks checks_;
  int64_t day_ = 0;
};

inline std::string Repeat(const std::string& text, int times) {
  std::string repeated;
  for (int i = 0; i < times; ++i) repeated += text;
  return repeated;
}

inline std::string Summary(const std::vector<Finding>& findings) {
  std::string text;
  for (const Finding& finding : findings) {
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", Name(finding.severity), Name(finding.kind));
  }
  return text;
}

}  // namespace weir::detect
