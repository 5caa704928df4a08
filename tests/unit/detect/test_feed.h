#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <functional>
#include <random>

#include "detect/baseline.h"

namespace weir::detect {

using Headlines = std::vector<std::string>;

// "breaking field_renamed old -> new"
inline Headlines HeadlinesOf(const std::vector<Finding>& findings) {
  Headlines lines;
  for (const Finding& one : findings) {
    lines.push_back(fmt::format("{} {}{}{}", Name(one.severity), Name(one.kind),
                                one.field ? " " + one.field->str() : "",
                                one.to ? " -> " + one.to->str() : ""));
  }
  return lines;
}

inline std::string StoredBytes(const Baseline& baseline) {
  SavedBaseline saved = baseline.Save();
  for (const SavedBaseline::Field& field : saved.fields) saved.feed_wide += field.bytes;
  return saved.feed_wide;
}

// A daily feed of orders and its baseline, which is saved and loaded between batches as a live one is.
class TestFeed {
 public:
  using Edit = std::function<void(Json&)>;
  static constexpr int64_t kMonday = 1736121600;  // 2025-01-06

  explicit TestFeed(Options options = {}, unsigned seed = 1)
      : random(seed), options_(std::move(options)), baseline(options_) {}

  Json Order() {
    ++orders_;
    return Json::Object({{"id", fmt::format("o-{}", orders_)},
                         {"ts", kMonday + day * 86400 + orders_ % 80000},
                         {"category_code", fmt::format("c{}", random() % 9)},
                         {"amount", fmt::format("{}.{:02}", 5 + random() % 200, random() % 100)},
                         {"weight", 100 + random() % 900}});
  }

  std::string Orders(int count, const Edit& edit = nullptr) {
    std::string text;
    for (int i = 0; i < count; ++i) {
      Json order = Order();
      if (edit) edit(order);
      text += order.Dump() + "\n";
    }
    return text;
  }

  Time Today() const { return FromMillis((kMonday + day * 86400) * 1000); }

  Inspection Send(const std::string& text, bool learn = false) {
    last = {.sequence = {learn ? 0 : ++sequence_},
            .name = fmt::format("{}.jsonl", day),
            .date = Today(),
            .arrived = Today(),
            .stream = stream};
    if (stream) last.date.reset();
    day += stream ? 0 : 1;
    if (reload) baseline = Baseline(options_, baseline.Save());
    const auto reader = record::OpenReader(StringSource(text), last.name);
    return learn ? baseline.Learn(last, baseline.Measure(*reader))
                 : baseline.Inspect(last, baseline.Measure(*reader));
  }

  Headlines Day(int count, const Edit& edit = nullptr) {
    return HeadlinesOf(Send(Orders(count, edit)).findings);
  }

  // The headlines of several batches together.
  Headlines Days(int days, int count, const Edit& edit = nullptr) {
    Headlines all;
    for (int i = 0; i < days; ++i) {
      for (std::string& line : Day(count, edit)) all.push_back(std::move(line));
    }
    return all;
  }

  Headlines Again(const BatchRef& batch, const std::string& text, const Scope& scope) {
    return HeadlinesOf(
        baseline
            .Reinspect(batch, baseline.Measure(*record::OpenReader(StringSource(text), batch.name)), scope)
            .findings);
  }

  std::mt19937 random;
  int64_t day = 0;
  bool stream = false;
  bool reload = true;
  BatchRef last;

 private:
  Options options_;
  int64_t sequence_ = 0;
  int64_t orders_ = 0;

 public:
  Baseline baseline;
};

inline void MoveCategory(Json& order) {
  order.Set("category", Json::Object({{"code", order["category_code"]}}));
  order.Erase("category_code");
}
inline void ToMilliseconds(Json& order) { order.Set("ts", order["ts"].AsInt() * 1000 + 7); }
inline void AmountToNumber(Json& order) { order.Set("amount", Json::Number(order["amount"].text())); }
inline void EmptyWeight(Json& order) { order.Set("weight", nullptr); }

}  // namespace weir::detect
