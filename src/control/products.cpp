#include "control/products.h"

#include <algorithm>

namespace weir::control {

Sequence Checkpoint::At(int32_t partition) const {
  const auto found = lanes.find(partition);
  return found == lanes.end() ? sequence : std::max(sequence, found->second);
}

Sequence Checkpoint::Furthest() const {
  Sequence furthest = sequence;
  for (const auto& [partition, through] : lanes) furthest = std::max(furthest, through);
  return furthest;
}

bool Checkpoint::Has(const Batch& batch) const {
  return batch.from <= (batch.offsets ? At(batch.offsets->partition) : sequence);
}

Json Checkpoint::LanesToJson() const {
  Json stored = Json::Array();
  for (const auto& [partition, through] : lanes) {
    if (through > sequence) stored.Push(Json::Array({partition, through.value}));
  }
  return stored;
}

void Checkpoint::SetLanes(const Json& stored) {
  for (const Json& lane : stored.items())
    lanes[static_cast<int32_t>(lane.items().at(0).AsInt())] = {lane.items().at(1).AsInt()};
}

Checkpoint Product::On(const std::string& feed) const {
  const auto found = checkpoints.find(feed);
  return found == checkpoints.end() ? Checkpoint() : found->second;
}

std::optional<Product> Products::Find(const std::string& product) {
  const auto rows = database_.Query(
      "SELECT generation, added_at, sink_error, sink_failures, retry_at, feed, sequence, records, lanes "
      "FROM products LEFT JOIN checkpoints ON product = name WHERE name = ?",
      {product});
  if (rows.empty()) return {};
  const store::Row& row = rows.front();
  Product found{row[0].integer(), {row[1].integer()}, {}, row[2].text(), row[3].integer(), row[4].time()};
  for (const store::Row& input : rows) {
    if (input[5].is_null()) continue;
    Checkpoint& checkpoint = found.checkpoints[input[5].text()] = {{input[6].integer()}, input[7].integer()};
    checkpoint.SetLanes(input[8].json());
  }
  return found;
}

void Products::Add(const std::string& product, Sequence log_end) {
  database_.Execute("INSERT INTO products (name, added_at) VALUES (?, ?)", {product, log_end});
}

std::map<std::pair<std::string, std::string>, Sequence> Products::AllCheckpoints() {
  std::map<std::pair<std::string, std::string>, Sequence> checkpoints;
  for (const store::Row& row : database_.Query("SELECT product, feed, sequence FROM checkpoints"))
    checkpoints[{row[0].text(), row[1].text()}] = {row[2].integer()};
  return checkpoints;
}

std::set<std::string> Products::WithLooseEnds(Time now) {
  std::set<std::string> products;
  for (const store::Row& row :
       database_.Query("SELECT product FROM staged UNION SELECT name FROM products "
                       "WHERE sink_error <> '' AND retry_at <= ? UNION SELECT product FROM corrections",
                       {now}))
    products.insert(row[0].text());
  return products;
}

std::set<std::string> Products::Failing(int64_t times) {
  std::set<std::string> products;
  for (const store::Row& row :
       database_.Query("SELECT name FROM products WHERE sink_error <> '' AND sink_failures >= ?", {times}))
    products.insert(row[0].text());
  return products;
}

int64_t Products::Pulled(const std::string& product, const std::string& batch_key) {
  return database_
      .QueryValue("SELECT records FROM pull_progress WHERE product = ? AND parcel = ?", {product, batch_key})
      .integer();
}

void Products::SetPulled(const std::string& product, const std::string& batch_key, int64_t records) {
  database_.Execute(
      "INSERT INTO pull_progress VALUES (?, ?, ?) "
      "ON CONFLICT (product) DO UPDATE SET parcel = excluded.parcel, records = excluded.records",
      {product, batch_key, records});
}

void Products::SetCheckpoint(const std::string& product, const std::string& feed,
                             const Checkpoint& checkpoint) {
  database_.Execute(
      "INSERT INTO checkpoints VALUES (?, ?, ?, ?, ?) ON CONFLICT (product, feed) DO UPDATE SET "
      "sequence = excluded.sequence, records = excluded.records, lanes = excluded.lanes",
      {product, feed, checkpoint.sequence, checkpoint.records, checkpoint.LanesToJson().Dump()});
}

void Products::SetGeneration(const std::string& product, int64_t generation) {
  database_.Execute("UPDATE products SET generation = ? WHERE name = ?", {generation, product});
}

void Products::NextGeneration(const std::string& product) {
  database_.Execute("UPDATE products SET generation = generation + 1 WHERE name = ?", {product});
}

void Products::NoteRewoundFrom(const std::string& product, Sequence place) {
  database_.Execute("UPDATE products SET rewound_from = ? WHERE name = ? AND rewound_from < ?",
                    {place, product, place});
}

Sequence Products::RewoundFrom(const std::string& product) {
  return {database_.QueryValue("SELECT rewound_from FROM products WHERE name = ?", {product}).integer()};
}

void Products::SetSinkError(const std::string& product, const std::string& error, int64_t failures,
                            Time retry_at) {
  database_.Execute("UPDATE products SET sink_error = ?, sink_failures = ?, retry_at = ? WHERE name = ?",
                    {error, failures, retry_at, product});
}

void Products::Stage(const std::string& product, const StagedFile& file) {
  database_.Execute("INSERT INTO staged SELECT ?, count(*), ?, ? FROM staged WHERE product = ?",
                    {product, file.path, file.final_path, product});
}

std::vector<StagedFile> Products::Staged(const std::string& product) {
  std::vector<StagedFile> files;
  for (const store::Row& row : database_.Query(
           "SELECT path, final_path FROM staged WHERE product = ? ORDER BY position", {product})) {
    files.push_back({row[0].text(), row[1].text()});
  }
  return files;
}

void Products::ClearStaged(const std::string& product) {
  database_.Execute("DELETE FROM staged WHERE product = ?", {product});
}

int64_t RecordsHad(Batches& batches, const std::string& feed, const Checkpoint& checkpoint, Sequence after) {
  int64_t records = after < checkpoint.sequence ? batches.Records(feed, after, checkpoint.sequence) : 0;
  for (const auto& [partition, through] : checkpoint.lanes) {
    for (const Batch& batch :
         batches.OfPartition(feed, partition, std::max(after, checkpoint.sequence), through))
      records += batch.records;
  }
  return records;
}

}  // namespace weir::control
