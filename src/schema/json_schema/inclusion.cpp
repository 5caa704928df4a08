// Proves that one JSON Schema accepts all that another does, by induction on the value: each way to
// satisfy the writer, one kind of value at a time, must meet each keyword of the reader. What isn't
// proved is a doubt, which carries values that may bear it out.
#include "schema/json_schema/inclusion.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "schema/json_schema/limits.h"
#include "schema/json_schema/sameness.h"

namespace weir::schema {
namespace {

struct Doubt {
  Obstacle obstacle;
  std::vector<Json> suspects;  // Values at the level that the proof has come back up to.
};
using Doubts = std::vector<Doubt>;

// What is to be shown: `reader` accepts every value of this kind that `writer` allows.
struct Goal {
  const Shape& writer;
  unsigned kind;
  const JsonNode& reader;
  const Place& place;

  Goal With(const JsonNode& other) const { return {writer, kind, other, place}; }
};

constexpr size_t kMaxSuspects = 6;

void AppendDoubts(Doubts more, Doubts& doubts) { std::ranges::move(more, std::back_inserter(doubts)); }

std::vector<Json> RefusedBy(const JsonNode& reader, std::vector<Json> values) {
  std::erase_if(values, [&](const Json& value) { return Validate(reader, value) != Validity::kInvalid; });
  if (values.size() > kMaxSuspects) values.resize(kMaxSuspects);
  return values;
}

class Prover {
 public:
  Doubts Prove(const JsonNodes& writer, const JsonNode& reader, const Place& place,
               unsigned kinds = kJsonAny) {
    auto claim = std::tuple(writer, &reader, kinds);
    if (std::ranges::count(assumed_, claim) > 0) return {};
    assumed_.push_back(std::move(claim));
    Doubts doubts;
    for (const Shape& shape : ShapesOf(writer)) {
      for (const unsigned kind : EachKind(shape.kinds & kinds)) {
        if (!Empty(shape, kind, 0)) AppendDoubts(Meet({shape, kind, reader, place}), doubts);
      }
    }
    assumed_.pop_back();
    for (Doubt& doubt : doubts) {
      if (doubt.obstacle.kind != Change::Kind::kTypeChanged || doubt.obstacle.place.reader != place.reader)
        continue;
      doubt.obstacle.reader = DescribeKinds(KindsOf({&reader}));
      doubt.obstacle.writer = DescribeKinds(KindsOf(writer));
    }
    return doubts;
  }

 private:
  static constexpr int kMaxSteps = 200'000;
  static constexpr size_t kMaxDepth = 60;

  Doubt Doubted(const Goal& goal, Change::Kind kind, std::string reader = {}, std::string writer = {}) {
    std::string detail = fmt::format("it has no proof that {} holds, and no document that breaks it",
                                     reader.empty() ? "their rule" : reader);
    Doubt doubt{{kind, goal.place, std::move(reader), std::move(writer), std::move(detail)}};
    if (quiet_ > 0) return doubt;
    steps_ += 20;
    doubt.suspects = RefusedBy(goal.reader, Samples(goal.writer, goal.kind, goal.reader));
    return doubt;
  }

  bool Holds(const Goal& goal) {
    ++quiet_;
    const bool holds = Meet(goal).empty();
    --quiet_;
    return holds;
  }

  Doubts Meet(const Goal& goal) {
    using enum Change::Kind;
    const JsonNode& reader = goal.reader;
    if (std::ranges::any_of(goal.writer.nodes, [&](const JsonNode* node) { return same_(*node, reader); }))
      return {};
    if (++steps_ > kMaxSteps || assumed_.size() > kMaxDepth) {
      return {{{.kind = kConstraintChanged,
                .place = goal.place,
                .detail = "the schemas are too involved to follow"}}};
    }
    if (const auto values = goal.writer.Enumerate(goal.kind)) return MeetEach(goal, *values);
    if ((KindsOf({&reader}) & goal.kind) == 0) return {Doubted(goal, kTypeChanged)};
    if (reader.values)
      return {Doubted(goal, kConstraintChanged, "the values " + Shorten(Json(*reader.values).Dump(), 80))};

    Doubts doubts;
    if (!reader.opaque.empty()) {
      doubts.push_back({{.kind = kConstraintChanged,
                         .place = goal.place,
                         .detail = "it does not follow " + reader.opaque}});
    }
    for (auto& [in_reader, in_writer] : UnmetLimits(goal.writer, goal.kind, reader)) {
      doubts.push_back(Doubted(goal, kConstraintChanged, std::move(in_reader), std::move(in_writer)));
    }
    if (goal.kind == kJsonArray) MeetItems(goal, doubts);
    if (goal.kind == kJsonObject) MeetProperties(goal, doubts);
    for (const JsonNode* part : reader.all_of) AppendDoubts(Meet(goal.With(*part)), doubts);
    if (!reader.any_of.empty() || !reader.one_of.empty()) AppendDoubts(MeetBranches(goal), doubts);
    if (reader.negated != nullptr && !Disjoint(goal.With(*reader.negated)))
      doubts.push_back(Doubted(goal, kConstraintChanged));
    return doubts;
  }

  static Doubts MeetEach(const Goal& goal, std::vector<Json> values) {
    std::erase_if(values,
                  [&](const Json& value) { return Validate(goal.reader, value) == Validity::kValid; });
    if (values.empty()) return {};
    std::vector<std::string> texts;
    texts.reserve(values.size());
    for (const Json& value : values) texts.push_back(value.Dump());
    const bool typed = (KindsOf({&goal.reader}) & goal.kind) != 0;
    return {{{.kind = typed ? Change::Kind::kValuesChanged : Change::Kind::kTypeChanged,
              .place = goal.place,
              .detail = Shorten(ListInWords(texts), 120)},
             RefusedBy(goal.reader, values)}};
  }

  Doubts MeetBranches(const Goal& goal) {
    const bool exactly_one = goal.reader.any_of.empty();
    JsonNodes possible = exactly_one ? goal.reader.one_of : goal.reader.any_of;
    const auto holds = [&](const JsonNode* branch) { return Holds(goal.With(*branch)); };
    if (!exactly_one && std::ranges::any_of(possible, holds)) return {};
    std::erase_if(possible, [&](const JsonNode* branch) { return Disjoint(goal.With(*branch)); });
    if (possible.size() == 1 && (exactly_one || quiet_ == 0)) return Meet(goal.With(*possible[0]));
    if (exactly_one && KeepsWritersChoice(goal, possible)) return {};

    Doubt doubt = Doubted(goal, Change::Kind::kConstraintChanged);
    for (const JsonNode* branch : quiet_ > 0 ? JsonNodes() : possible) {
      for (Doubt& inner : Meet(goal.With(*branch)))
        std::ranges::move(inner.suspects, std::back_inserter(doubt.suspects));
    }
    doubt.suspects = RefusedBy(goal.reader, std::move(doubt.suspects));
    return {doubt};
  }

  // Whether the writer has a oneOf of its own, whose other branches rule out all of `possible` but the chosen
  // one.
  bool KeepsWritersChoice(const Goal& goal, JsonNodes possible) {
    for (const JsonNode* node : goal.writer.nodes) {
      const auto taken = [&](const JsonNode* branch) {
        return std::ranges::count(goal.writer.nodes, branch) > 0;
      };
      if (std::ranges::none_of(node->one_of, taken)) continue;
      std::erase_if(possible, [&](const JsonNode* branch) {
        return std::ranges::any_of(
            node->one_of, [&](const JsonNode* other) { return !taken(other) && same_(*other, *branch); });
      });
    }
    return possible.size() == 1 && Holds(goal.With(*possible[0]));
  }

  void MeetItems(const Goal& goal, Doubts& doubts) {
    const size_t last = std::max(goal.writer.PrefixSize(), goal.reader.prefix_items.size());
    for (size_t i = 0; i <= last && i < goal.writer.item_count.max; ++i) {
      if (goal.reader.Item(i) == nullptr) continue;
      for (Doubt& doubt : Prove(goal.writer.Item(i), *goal.reader.Item(i), goal.place.Items())) {
        Wrap(doubt, [&](const Json& inner) { return ArrayWith(goal.writer, i, inner); });
        doubts.push_back(std::move(doubt));
      }
    }
  }

  void MeetProperties(const Goal& goal, Doubts& doubts) {
    using enum Change::Kind;
    std::set<std::string> names = goal.writer.DeclaredProperties();
    for (const std::string& name : goal.reader.required) {
      if (goal.writer.required.contains(name)) continue;
      Doubt doubt = names.contains(name) ? Doubted(goal, kRequiredChanged, "required", "optional")
                                         : Doubted(goal, kFieldAdded, "required");
      doubt.obstacle.place = goal.place.Key(name);
      std::erase_if(doubt.suspects, [&](const Json& object) { return object.Find(name) != nullptr; });
      doubts.push_back(std::move(doubt));
    }
    const std::set<std::string> written = names;
    for (const auto& property : goal.reader.properties) names.insert(property.first);
    for (const std::string& name : names) {
      Doubts found = MeetProperty(goal, name, goal.place.Key(name));
      const bool added = !written.contains(name);
      if (!found.empty() &&
          (added || (!goal.reader.properties.contains(name) && goal.reader.other_properties != nullptr))) {
        const auto describe = [&](const JsonNodes& nodes) { return DescribeKinds(KindsOf(nodes)); };
        found = {Summary(found, {added ? kFieldAdded : kFieldRemoved, goal.place.Key(name),
                                 added ? describe({goal.reader.properties.at(name)}) : "",
                                 added ? "" : describe(goal.writer.Property(name))})};
        const auto missing = [&](const Doubt& doubt) {
          return doubt.obstacle.kind == kFieldAdded &&
                 doubt.obstacle.place.reader == found[0].obstacle.place.reader && !doubt.suspects.empty();
        };
        if (std::ranges::any_of(doubts, missing)) continue;
      }
      AppendDoubts(std::move(found), doubts);
    }
    if (!OtherPropertiesHold(goal)) doubts.push_back(OtherPropertiesDoubt(goal, names));
  }

  Doubts MeetProperty(const Goal& goal, const std::string& name, const Place& place) {
    Doubts doubts;
    bool sure = true;
    const JsonNodes written = goal.writer.Property(name);
    for (const JsonNode* sub : goal.reader.Property(name, sure))
      AppendDoubts(Prove(written, *sub, place), doubts);
    for (Doubt& doubt : doubts)
      Wrap(doubt, [&](const Json& inner) { return ObjectWith(goal.writer, name, inner); });
    if (!sure)
      doubts.push_back({{.kind = Change::Kind::kConstraintChanged,
                         .place = place,
                         .detail = "it does not follow one of their patterns"}});
    return doubts;
  }

  // For the names that neither side declares, and for the rule on names.
  bool OtherPropertiesHold(const Goal& goal) {
    const auto holds = [&](const JsonNodes& written, const JsonNode* sub, unsigned kinds = kJsonAny) {
      ++quiet_;
      const bool proved = sub == nullptr || Prove(written, *sub, goal.place.Values(), kinds).empty();
      --quiet_;
      return proved;
    };
    const auto with_pattern = [](const JsonNode& node, const Pattern& pattern) -> const JsonNode* {
      const auto found = std::ranges::find_if(
          node.pattern_properties, [&](auto& entry) { return entry.first.text() == pattern.text(); });
      return found == node.pattern_properties.end() ? nullptr : found->second;
    };
    for (const auto& [pattern, sub] : goal.reader.pattern_properties) {
      JsonNodes written;
      for (const JsonNode* node : goal.writer.nodes) {
        written.push_back(node->pattern_properties.empty() ? node->other_properties
                                                           : with_pattern(*node, pattern));
      }
      std::erase(written, nullptr);
      if (!holds(written, sub)) return false;
    }
    JsonNodes others;
    JsonNodes names;
    for (const JsonNode* node : goal.writer.nodes) {
      const auto shared = [&](auto& entry) { return with_pattern(goal.reader, entry.first) != nullptr; };
      if (node->other_properties != nullptr && std::ranges::all_of(node->pattern_properties, shared))
        others.push_back(node->other_properties);
      if (node->property_names != nullptr) names.push_back(node->property_names);
    }
    return holds(others, goal.reader.other_properties) &&
           holds(names, goal.reader.property_names, kJsonString);
  }

  Doubt OtherPropertiesDoubt(const Goal& goal, const std::set<std::string>& declared) {
    Doubts found = {Doubted(goal, Change::Kind::kExtraFieldsChanged)};
    std::vector<std::string> names = {"other", "other_"};
    JsonNodes nodes = goal.writer.nodes;
    nodes.push_back(&goal.reader);
    for (const JsonNode* node : quiet_ > 0 ? JsonNodes() : nodes) {
      for (const auto& entry : node->pattern_properties)
        std::ranges::copy(entry.first.Examples(), std::back_inserter(names));
    }
    for (const std::string& name : names) {
      if (quiet_ == 0 && !declared.contains(name)) AppendDoubts(MeetProperty(goal, name, goal.place), found);
    }
    return Summary(found, found[0].obstacle);
  }

  static Doubt Summary(const Doubts& doubts, Obstacle obstacle) {
    obstacle.detail = doubts[0].obstacle.detail;
    Doubt summary{std::move(obstacle)};
    for (const Doubt& doubt : doubts) std::ranges::copy(doubt.suspects, std::back_inserter(summary.suspects));
    return summary;
  }

  template <typename Enclose>
  void Wrap(Doubt& doubt, Enclose enclose) {
    std::vector<Json> wrapped;
    for (const Json& inner : doubt.suspects) {
      if (wrapped.size() == kMaxSuspects) break;
      if (auto outer = enclose(inner)) wrapped.push_back(std::move(*outer));
    }
    doubt.suspects = std::move(wrapped);
  }

  // Whether no value of the goal's kind satisfies both sides.
  bool Disjoint(const Goal& goal) {
    JsonNodes both = goal.writer.nodes;
    both.push_back(&goal.reader);
    return Empty(both, goal.kind, 0);
  }

  bool Empty(const JsonNodes& nodes, unsigned kinds, int depth) {
    return std::ranges::all_of(ShapesOf(nodes), [&](const Shape& shape) {
      return std::ranges::all_of(EachKind(shape.kinds & kinds),
                                 [&](unsigned kind) { return Empty(shape, kind, depth); });
    });
  }

  // True only if it is proved that `shape` allows no value of this kind.
  bool Empty(const Shape& shape, unsigned kind, int depth) {
    if (const auto values = shape.Enumerate(kind)) return values->empty();
    const SizeRange size =
        kind == kJsonString ? shape.length : (kind == kJsonArray ? shape.item_count : shape.property_count);
    if ((kind & kJsonNumber) == 0 && size.min > size.max) return true;
    if (depth > 2 || ++steps_ > kMaxSteps) return false;
    const auto impossible = [&](const std::string& name) {
      return Empty(shape.Property(name), kJsonAny, depth + 1);
    };
    if (kind == kJsonObject && std::ranges::any_of(shape.required, impossible)) return true;
    if (kind == kJsonArray && size.min > 0 && Empty(shape.Item(0), kJsonAny, depth + 1)) return true;
    if (negations_ >= 2) return false;
    ++negations_;
    const bool excluded = std::ranges::any_of(shape.nodes, [&](const JsonNode* node) {
      return node->negated != nullptr && Holds({shape, kind, *node->negated, {}});
    });
    --negations_;
    return excluded;
  }

  Sameness same_;
  std::vector<std::tuple<JsonNodes, const JsonNode*, unsigned>> assumed_;  // For smaller values.
  int steps_ = 0;
  int quiet_ = 0;  // Above zero while only the answer matters, and no suspects are needed.
  int negations_ = 0;
};

}  // namespace

std::vector<Obstacle> JsonObstacles(const JsonSchema& reader, const JsonSchema& writer) {
  if (reader.SameDocuments(writer)) return {};
  std::vector<Obstacle> obstacles;
  for (Doubt& doubt : Prover().Prove({&writer.root()}, reader.root(), {})) {
    const auto proof = std::ranges::find_if(doubt.suspects, [&](const Json& document) {
      return Validate(writer.root(), document) == Validity::kValid &&
             Validate(reader.root(), document) == Validity::kInvalid;
    });
    Obstacle& found = doubt.obstacle;
    found.certain = proof != doubt.suspects.end();
    if (found.certain) found.example.emplace(*proof);
    const auto same = std::ranges::find_if(obstacles, [&](const Obstacle& other) {
      return other.kind == found.kind && other.place.reader == found.place.reader &&
             other.reader == found.reader;
    });
    if (same == obstacles.end()) {
      obstacles.push_back(std::move(found));
    } else if (found.certain && !same->certain) {
      *same = std::move(found);
    }
  }
  return obstacles;
}

}  // namespace weir::schema
