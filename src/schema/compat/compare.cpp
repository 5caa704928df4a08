#include <algorithm>
#include <functional>

#include "base/error.h"
#include "base/text.h"
#include "schema/compat.h"
#include "schema/json_schema.h"
#include "schema/json_schema/inclusion.h"
#include "schema/obstacle.h"

namespace weir::schema {
namespace {

// One kind of record in an old schema and in the new one. Only Protobuf files hold several.
struct RecordPair {
  std::string within;
  std::vector<Obstacle> backward;
  std::vector<Obstacle> forward;
  // Throws if a schema is too large to spell out.
  std::function<std::pair<Outline, Outline>()> outlines;
};

template <typename Schema>
Schema ParseSource(const Source& source) {
  try {
    return Schema::Parse(source.text, source.references);
  } catch (const Error& error) {
    Fail(ErrorCode::kInvalid, "{} is not valid {}: {}", source.name, Title(source.language), error.what());
  }
}

RecordPair PairMessages(const ProtoSchema& before, const ProtoSchema& after, const std::string& name) {
  const ProtoMessage* old_message = before.FindMessage(name);
  const ProtoMessage* new_message = after.FindMessage(name);
  RecordPair pair{.within = name};
  if (old_message == nullptr || new_message == nullptr) {
    (old_message == nullptr ? pair.forward : pair.backward)
        .push_back({.kind = Change::Kind::kMessageMissing, .writer = name});
    return pair;
  }
  pair.backward = ProtoObstacles(after, *new_message, before, *old_message);
  pair.forward = ProtoObstacles(before, *old_message, after, *new_message);
  pair.outlines = [before, after, old_message, new_message] {
    return std::pair(OutlineOf(*old_message), OutlineOf(*new_message));
  };
  return pair;
}

std::vector<RecordPair> PairProtoFiles(const Source& old_source, const Source& new_source,
                                       const std::string& message) {
  const auto before = ParseSource<ProtoSchema>(old_source);
  const auto after = ParseSource<ProtoSchema>(new_source);
  std::vector<std::string> names;
  for (const ProtoSchema* file : {&before, &after}) {
    for (const ProtoMessage* root : RootMessages(*file)) {
      const std::string name = LocalName(*file, root->name);
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  if (names.empty())
    Fail(ErrorCode::kInvalid, "neither {} nor {} declares a message", old_source.name, new_source.name);
  if (!message.empty()) {
    const ProtoMessage* chosen = before.FindMessage(message);
    if (chosen == nullptr)
      Fail(ErrorCode::kInvalid, "{} has no message {}; try {}", old_source.name, message, names[0]);
    names = {LocalName(before, chosen->name)};
  }
  std::vector<RecordPair> pairs;
  pairs.reserve(names.size());
  for (const std::string& name : names) pairs.push_back(PairMessages(before, after, name));
  if (pairs.size() == 1) pairs[0].within.clear();
  return pairs;
}

std::vector<RecordPair> PairRecords(const Source& old_source, const Source& new_source,
                                    const std::string& message) {
  if (old_source.language != new_source.language) {
    Fail(ErrorCode::kInvalid,
         "{} looks like {} and {} like {}; if they are in one language, name it with --type", old_source.name,
         Title(old_source.language), new_source.name, Title(new_source.language));
  }
  if (new_source.language == Language::kProtobuf) return PairProtoFiles(old_source, new_source, message);
  if (new_source.language == Language::kAvro) {
    const auto before = ParseSource<AvroSchema>(old_source);
    const auto after = ParseSource<AvroSchema>(new_source);
    return {{.backward = AvroObstacles(after.root(), before.root()),
             .forward = AvroObstacles(before.root(), after.root()),
             .outlines = [=] { return std::pair(OutlineOf(before.root()), OutlineOf(after.root())); }}};
  }
  const auto before = ParseSource<JsonSchema>(old_source);
  const auto after = ParseSource<JsonSchema>(new_source);
  return {{.backward = JsonObstacles(after, before),
           .forward = JsonObstacles(before, after),
           .outlines = [=] { return std::pair(OutlineOf(before), OutlineOf(after)); }}};
}

Change ChangeFor(const Obstacle& obstacle, Direction direction) {
  using enum Change::Kind;
  const bool backward = direction == Direction::kBackward;
  Change change{.kind = obstacle.kind,
                .verdict = obstacle.certain ? Change::Rating::kIncompatible : Change::Rating::kUndecided,
                .direction = direction,
                .path = backward ? obstacle.place.writer : obstacle.place.reader,
                .before = backward ? obstacle.writer : obstacle.reader,
                .after = backward ? obstacle.reader : obstacle.writer,
                .number = obstacle.number,
                .detail = obstacle.detail,
                .example = obstacle.example,
                .was_open = obstacle.open};
  if (!backward && change.kind == kFieldAdded) {
    change.kind = kFieldRemoved;
  } else if (!backward && change.kind == kFieldRemoved) {
    change.kind = kFieldAdded;
  }
  return change;
}

// A field that a reader misses, or refuses, may be one end of a rename.
void NoteRename(const std::vector<Change>& differences, Change& failure) {
  const bool added = failure.kind == Change::Kind::kFieldAdded;
  if (!added && failure.kind != Change::Kind::kFieldRemoved) return;
  const auto rename = std::ranges::find_if(differences, [&](const Change& other) {
    return other.to && failure.path.Covers(added ? *other.to : other.path);
  });
  if (rename == differences.end()) return;
  failure.kind = Change::Kind::kFieldRenamed;
  failure.path = rename->path;
  failure.to = rename->to;
  failure.before = rename->before;
  failure.after = rename->after;
}

// Whether a difference says more than that a reader fails there.
bool NamesAHazard(const Change& difference) {
  return difference.kind >= Change::Kind::kRenameHidden && difference.verdict == Change::Rating::kHazard;
}

class Comparer {
 public:
  explicit Comparer(Mode mode) : mode_(mode) {}

  void Add(const RecordPair& pair, const std::string& against, bool latest) {
    std::vector<Change> differences = Differences(pair, latest);
    std::vector<Change> changes;
    for (const Direction direction : {Direction::kBackward, Direction::kForward}) {
      for (const Obstacle& obstacle : direction == Direction::kBackward ? pair.backward : pair.forward) {
        Change failure = ChangeFor(obstacle, direction);
        NoteRename(differences, failure);
        if (!mode_.Checks(direction)) {
          if (!latest || !obstacle.certain || HazardExplains(differences, failure)) continue;
          failure.verdict = Change::Rating::kHazard;
        }
        changes.push_back(std::move(failure));
      }
    }
    std::erase_if(differences, [&](const Change& difference) {
      const auto there = [&](const Change& failure) { return failure.path == difference.path; };
      const bool restates = !NamesAHazard(difference) || difference.kind == Change::Kind::kBecameNullable ||
                            difference.kind == Change::Kind::kNumberWidened;
      return !latest || (restates && std::ranges::any_of(changes, there));
    });
    changes.insert(changes.end(), differences.begin(), differences.end());
    for (Change& change : changes) {
      change.within = pair.within;
      Merge(std::move(change), against);
    }
  }

  Comparison result;

 private:
  // A wider number accounts only for the old reader's failure.
  static bool HazardExplains(const std::vector<Change>& differences, const Change& failure) {
    return std::ranges::any_of(differences, [&](const Change& other) {
      const bool widened = other.kind == Change::Kind::kNumberWidened;
      return other.path == failure.path && NamesAHazard(other) &&
             (!widened || failure.direction == Direction::kForward);
    });
  }

  std::vector<Change> Differences(const RecordPair& pair, bool latest) {
    if (!pair.outlines) return {};
    try {
      const auto [before, after] = pair.outlines();
      if (latest) NoteFields(before, after);
      return CompareOutlines(before, after);
    } catch (const Error& error) {
      return {{.kind = Change::Kind::kHazardsUnchecked,
               .verdict = Change::Rating::kHazard,
               .detail = error.what()}};
    }
  }

  void NoteFields(const Outline& before, const Outline& after) {
    std::set<FieldPath> kept;
    for (const Outline* field : after.Flatten()) {
      kept.insert(field->path);
      if (field->zero_is_unset) result.zero_is_unset.push_back(field->path);
    }
    for (const Outline* field : before.Flatten()) {
      result.fields.push_back(field->path);
      if (!kept.contains(field->path)) result.dropped.push_back(field->path);
      if (field->deprecated) result.deprecated.push_back(field->path);
    }
  }

  // One change is listed once, however many old schemas it is a change from.
  void Merge(Change change, const std::string& against) {
    const auto facts = [](const Change& c) {
      return std::tie(c.path, c.kind, c.verdict, c.direction, c.within, c.before, c.after, c.detail);
    };
    auto same = std::ranges::find_if(result.changes,
                                     [&](const Change& other) { return facts(other) == facts(change); });
    if (same == result.changes.end()) same = result.changes.insert(same, std::move(change));
    if (std::ranges::count(same->against, against) == 0) same->against.push_back(against);
  }

  Mode mode_;
};

}  // namespace

Change::Rating Comparison::verdict() const {
  Change::Rating worst = Change::Rating::kSafe;
  for (const Change& change : changes) worst = std::max(worst, change.verdict);
  return worst;
}

Comparison Compare(const std::vector<Source>& versions, const Source& next, Mode mode,
                   const std::string& message) {
  WEIR_CHECK(!versions.empty());
  Comparer comparer(mode);
  for (size_t i = mode.transitive ? 0 : versions.size() - 1; i < versions.size(); ++i) {
    comparer.result.compared.push_back(versions[i].name);
    for (const RecordPair& pair : PairRecords(versions[i], next, message)) {
      comparer.Add(pair, versions[i].name, i + 1 == versions.size());
    }
  }
  std::ranges::stable_sort(comparer.result.changes, std::greater(), &Change::verdict);
  return std::move(comparer.result);
}

Outline OutlineOf(const Source& source, const std::string& message) {
  if (source.language == Language::kAvro) return OutlineOf(ParseSource<AvroSchema>(source).root());
  if (source.language == Language::kJsonSchema) return OutlineOf(ParseSource<JsonSchema>(source));
  const std::vector<RecordPair> records = PairProtoFiles(source, source, message);
  if (records.size() > 1) {
    Fail(ErrorCode::kInvalid, "{} has several messages; name one with --message, such as {}", source.name,
         records[0].within);
  }
  return records[0].outlines().first;
}

}  // namespace weir::schema
