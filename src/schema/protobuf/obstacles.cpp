// When one Protobuf message reads another's bytes. docs/schemas.md sets these rules beside buf's.
#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "schema/obstacle.h"

namespace weir::schema {
namespace {

using ProtoType = ProtoField::Type;

// Types of one family are written the same way.
ProtoType WireFamily(ProtoType type) {
  using enum ProtoField::Type;
  switch (type) {
    case kInt64:
    case kUint32:
    case kUint64:
    case kBool:
    case kEnum:
      return kInt32;
    case kSint64:
      return kSint32;
    case kSfixed32:
      return kFixed32;
    case kSfixed64:
      return kFixed64;
    case kBytes:
      return kString;
    default:
      return type;
  }
}

bool Packable(const ProtoField& field) {
  return field.message == nullptr && WireFamily(field.type) != ProtoType::kString;
}

class ProtoExplainer {
 public:
  ProtoExplainer(const ProtoSchema& reader_file, const ProtoSchema& writer_file)
      : reader_file_(reader_file), writer_file_(writer_file) {}

  void Explain(const ProtoMessage& reader, const ProtoMessage& writer, const PathPair& place) {
    if (!walk_.Enter(&reader, &writer)) return;
    for (const ProtoField& field : reader.fields) {
      const ProtoField* written = writer.FindField(field.number);
      const ProtoField* namesake = writer.FindField(field.name);
      if (namesake != nullptr && namesake != written) {
        obstacles.push_back({Change::Kind::kNumberChanged, place.Key(field.name),
                             std::to_string(field.number), std::to_string(namesake->number)});
      } else if (written != nullptr) {
        ExplainField(field, *written, place.Key(field.name, written->name));
        ExplainOneof(reader, writer, field, place);
      } else if (field.required) {
        obstacles.push_back({.kind = Change::Kind::kFieldAdded,
                             .place = place.Key(field.name),
                             .reader = "required " + Describe(field),
                             .number = field.number});
      }
    }
    walk_.Leave();
  }

  std::vector<Obstacle> obstacles;

 private:
  bool SameType(const ProtoField& reader, const ProtoField& writer) const {
    if (WireFamily(reader.type) != WireFamily(writer.type) || reader.is_map() != writer.is_map())
      return false;
    if (reader.is_map()) return SameType(reader.message->fields[0], writer.message->fields[0]);
    if (reader.repeated != writer.repeated && Packable(reader)) return false;
    const auto same_name = [&](const std::string& in_reader, const std::string& in_writer) {
      return in_reader == in_writer ||
             LocalName(reader_file_, in_reader) == LocalName(writer_file_, in_writer);
    };
    if (reader.message != nullptr) return same_name(reader.message->name, writer.message->name);
    return reader.enumeration == nullptr || writer.enumeration == nullptr ||
           same_name(reader.enumeration->name, writer.enumeration->name);
  }

  void ExplainField(const ProtoField& reader, const ProtoField& writer, const PathPair& place) {
    if (reader.required && !writer.required) {
      obstacles.push_back({Change::Kind::kRequiredChanged, place, "required", "optional"});
    }
    if (!SameType(reader, writer)) {
      const bool renamed = reader.type == writer.type && !reader.is_map() && !writer.is_map() &&
                           reader.repeated == writer.repeated;
      obstacles.push_back({.kind = renamed ? Change::Kind::kNameChanged : Change::Kind::kTypeChanged,
                           .place = place,
                           .reader = Describe(reader),
                           .writer = Describe(writer),
                           .number = reader.number});
    } else if (reader.is_map()) {
      ExplainField(reader.message->fields[1], writer.message->fields[1], place.Values());
    } else if (reader.message != nullptr) {
      Explain(*reader.message, *writer.message,
              {reader.repeated ? place.reader.Items() : place.reader,
               writer.repeated ? place.writer.Items() : place.writer});
    }
  }

  // Of two fields that a writer sets together, a reader that has them in one oneof keeps the last.
  void ExplainOneof(const ProtoMessage& reader, const ProtoMessage& writer, const ProtoField& field,
                    const PathPair& place) {
    if (field.oneof.empty()) return;
    const ProtoField& written = *writer.FindField(field.number);
    const auto rival = std::ranges::find_if(reader.fields, [&](const ProtoField& other) {
      const ProtoField* other_written = writer.FindField(other.number);
      return &other != &field && other.oneof == field.oneof && other_written != nullptr &&
             (written.oneof.empty() || written.oneof != other_written->oneof);
    });
    if (rival == reader.fields.end()) return;
    obstacles.push_back({Change::Kind::kOneofChanged, place.Key(field.name, written.name),
                         "oneof " + field.oneof,
                         written.oneof.empty() ? "no oneof" : "oneof " + written.oneof, rival->name});
  }

  const ProtoSchema& reader_file_;
  const ProtoSchema& writer_file_;
  PairWalk walk_;
};

void AddDeclared(const std::vector<const ProtoMessage*>& level, std::vector<const ProtoMessage*>& all) {
  std::ranges::remove_copy_if(level, std::back_inserter(all), &ProtoMessage::map_entry);
  for (const ProtoMessage* message : level) AddDeclared(message->nested, all);
}

// Adds the messages that `start` uses, directly or not.
void AddUsed(const ProtoMessage& start, std::set<const ProtoMessage*>& used) {
  for (std::vector open{&start}; !open.empty();) {
    const ProtoMessage* message = open.back();
    open.pop_back();
    for (const ProtoField& field : message->fields) {
      if (field.message != nullptr && field.message != &start && used.insert(field.message).second) {
        open.push_back(field.message);
      }
    }
  }
}

}  // namespace

std::string LocalName(const ProtoSchema& file, const std::string& full_name) {
  return full_name.starts_with(file.package() + ".") ? full_name.substr(file.package().size() + 1)
                                                     : full_name;
}

std::vector<const ProtoMessage*> RootMessages(const ProtoSchema& file) {
  std::vector<const ProtoMessage*> declared;
  AddDeclared(file.messages(), declared);
  std::set<const ProtoMessage*> used;
  // Of messages that use each other, the first declared stays.
  for (const ProtoMessage* message : declared) {
    if (!used.contains(message)) AddUsed(*message, used);
  }
  std::erase_if(declared, [&](const ProtoMessage* message) { return used.contains(message); });
  return declared;
}

std::vector<Obstacle> ProtoObstacles(const ProtoSchema& reader_file, const ProtoMessage& reader,
                                     const ProtoSchema& writer_file, const ProtoMessage& writer) {
  ProtoExplainer explainer(reader_file, writer_file);
  if (reader.name != writer.name)
    explainer.obstacles.push_back({Change::Kind::kNameChanged, {}, reader.name, writer.name});
  explainer.Explain(reader, writer, {});
  return std::move(explainer.obstacles);
}

}  // namespace weir::schema
