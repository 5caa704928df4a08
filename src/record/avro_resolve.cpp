#include <algorithm>
#include <vector>

#include "base/error.h"
#include "record/avro_datum.h"
#include "record/read_limits.h"

namespace weir::record {
namespace {

class AvroResolver {
 public:
  using Type = schema::AvroType;

  explicit AvroResolver(BinaryCursor& in) : in_(in), start_(in.rest().size()) {}

  void Value(const Type& writer, const Type& reader, std::string& out) {
    if (++values_ > 4 * kAvroFreeItems + 32 * (start_ - in_.rest().size()) ||
        out.size() > 4 * kMaxRecordBytes) {
      throw BadData("it declares far more values than it has bytes");
    }
    if (writer.kind == Type::Kind::kUnion) {
      return Value(*writer.branches[ReadAvroIndex(in_, writer.branches.size(), "union")], reader, out);
    }
    const Type& target = reader.kind == Type::Kind::kUnion ? Branch(writer, reader, out) : reader;
    if (!SameType(writer, target) && !schema::Promotes(writer.kind, target.kind)) Refuse(writer, target);
    if (++depth_ > kMaxDepth + 1)
      throw BadData(fmt::format("it is nested more than {} deep, the limit", kMaxDepth));
    Plain(writer, target, out);
    --depth_;
  }

 private:
  static bool SameType(const Type& writer, const Type& reader) {
    const bool decimals =
        writer.logical == Type::Logical::kDecimal && reader.logical == Type::Logical::kDecimal;
    return writer.kind == reader.kind && (!reader.named() || schema::NamesMatch(reader, writer)) &&
           writer.size == reader.size && (!decimals || writer.scale == reader.scale);
  }

  [[noreturn]] void Refuse(const Type& writer, const Type& reader) const {
    throw BadData(fmt::format("{} is {}, which cannot be read as {}", Place(), schema::Describe(writer),
                              schema::Describe(reader)));
  }

  std::string Place() const { return field_.empty() ? "the record" : fmt::format("the field `{}`", field_); }

  const Type& Branch(const Type& writer, const Type& reader, std::string& out) const {
    const auto& branches = reader.branches;
    auto found = std::find(branches.begin(), branches.end(), &writer);
    if (found == branches.end()) {
      found = std::find_if(branches.begin(), branches.end(),
                           [&](const Type* type) { return SameType(writer, *type); });
    }
    if (found == branches.end()) {
      found = std::find_if(branches.begin(), branches.end(),
                           [&](const Type* type) { return schema::Promotes(writer.kind, type->kind); });
    }
    if (found == branches.end()) Refuse(writer, reader);
    AppendZigZag(found - branches.begin(), out);
    return **found;
  }

  void Plain(const Type& writer, const Type& reader, std::string& out) {
    switch (writer.kind) {
      case Type::Kind::kNull:
      case Type::Kind::kUnion:
        return;
      case Type::Kind::kBoolean:
        out += in_.Take(1);
        return;
      case Type::Kind::kFixed:
        out += in_.Take(writer.size);
        return;
      case Type::Kind::kInt:
      case Type::Kind::kLong:
        if (reader.kind == Type::Kind::kInt || reader.kind == Type::Kind::kLong)
          return AppendZigZag(in_.ZigZag(), out);
        return Real(in_.ZigZag(), reader, out);
      case Type::Kind::kFloat:
        return Real(in_.Fixed<float>(), reader, out);
      case Type::Kind::kDouble:
        return Real(in_.Fixed<double>(), reader, out);
      case Type::Kind::kBytes:
      case Type::Kind::kString:
        return AppendAvroBytes(ReadAvroBytes(in_), out);
      case Type::Kind::kEnum:
        return Symbol(writer.symbols[ReadAvroIndex(in_, writer.symbols.size(), "enum")], reader, out);
      case Type::Kind::kRecord:
        return Fields(writer, reader, out);
      case Type::Kind::kArray:
      case Type::Kind::kMap:
        return Blocks(writer, reader, out);
    }
  }

  template <typename T>
  static void Real(T number, const Type& reader, std::string& out) {
    if (reader.kind == Type::Kind::kFloat) return AppendFixed(static_cast<float>(number), out);
    AppendFixed(static_cast<double>(number), out);
  }

  void Symbol(const std::string& symbol, const Type& reader, std::string& out) const {
    const auto& symbols = reader.symbols;
    auto found = std::find(symbols.begin(), symbols.end(), symbol);
    if (found == symbols.end()) found = std::find(symbols.begin(), symbols.end(), reader.default_symbol);
    if (found == symbols.end()) {
      throw BadData(
          fmt::format("{} has the symbol {}, which the enum {} lacks", Place(), symbol, reader.name));
    }
    AppendZigZag(found - symbols.begin(), out);
  }

  void Fields(const Type& writer, const Type& reader, std::string& out) {
    // Where each of the writer's fields goes. One that the reader lacks goes to the extra last place.
    std::vector<size_t> places(writer.fields.size(), reader.fields.size());
    std::vector<std::string> values(reader.fields.size() + 1);
    for (size_t place = 0; place < reader.fields.size(); ++place) {
      const schema::AvroField& field = reader.fields[place];
      const schema::AvroField* source = writer.FindField(field.name);
      for (const std::string& alias : field.aliases)
        source = source != nullptr ? source : writer.FindField(alias);
      if (source != nullptr && places[source - writer.fields.data()] == reader.fields.size()) {
        places[source - writer.fields.data()] = place;
      } else if (!EncodeAvroDefault(field, values[place])) {
        throw BadData(fmt::format("it lacks the field `{}`, which has no default", field.name));
      }
    }
    for (size_t index = 0; index < writer.fields.size(); ++index) {
      const schema::AvroField& field = writer.fields[index];
      const size_t place = places[index];
      field_ = field.name;
      Value(*field.type, place < reader.fields.size() ? *reader.fields[place].type : *field.type,
            values[place]);
    }
    values.pop_back();
    for (const std::string& value : values) out += value;
  }

  void Blocks(const Type& writer, const Type& reader, std::string& out) {
    while (uint64_t count = ReadAvroBlockCount(in_, allowance_)) {
      AppendZigZag(static_cast<int64_t>(count), out);
      for (; count > 0; --count) {
        if (writer.kind == Type::Kind::kMap) AppendAvroBytes(ReadAvroBytes(in_), out);
        Value(*writer.element, *reader.element, out);
      }
    }
    out += '\0';
  }

  BinaryCursor& in_;
  size_t start_;
  uint64_t allowance_ = kAvroFreeItems;
  uint64_t values_ = 0;
  int depth_ = 0;
  std::string_view field_;
};

}  // namespace

void ResolveAvro(const schema::AvroType& writer, const schema::AvroType& reader, BinaryCursor& in,
                 std::string& out) {
  AvroResolver(in).Value(writer, reader, out);
}

void DecodeAvroAs(const schema::AvroType& writer, const schema::AvroType& reader, std::string_view datum,
                  CellBuilder& cells) {
  cells.Start();
  try {
    std::string resolved;
    BinaryCursor in(datum);
    ResolveAvro(writer, reader, in, resolved);
    in = BinaryCursor(resolved);
    DecodeAvro(reader, in, cells);
  } catch (const BadData& bad) {
    cells.Spoil(fmt::format("the schema that products expect cannot read the record: {}", bad.what()));
  }
}

}  // namespace weir::record
