#include "control/products.h"

namespace weir::control {

Sequence Product::At(const std::string& feed) const {
  const auto found = checkpoints.find(feed);
  return found == checkpoints.end() ? Sequence() : found->second.sequence;
}

std::optional<Product> Products::Find(const std::string& product) {
  const auto rows = database_.Query(
      "SELECT generation, added_at, sink_error, sink_failures, retry_at FROM products WHERE name = ?",
      {product});
  if (rows.empty()) return {};
  const store::Row& row = rows.front();
  Product found{row[0].integer(), {row[1].integer()}, {}, row[2].text(), row[3].integer(), row[4].time()};
  for (const store::Row& input :
       database_.Query("SELECT feed, sequence, records FROM checkpoints WHERE product = ?", {product})) {
    found.checkpoints[input[0].text()] = {{input[1].integer()}, input[2].integer()};
  }
  return found;
}

void Products::Add(const std::string& product, Sequence log_end) {
  database_.Execute("INSERT INTO products (name, added_at) VALUES (?, ?)", {product, log_end});
}

void Products::SetCheckpoint(const std::string& product, const std::string& feed,
                             const Checkpoint& checkpoint) {
  database_.Execute(
      "INSERT INTO checkpoints VALUES (?, ?, ?, ?) "
      "ON CONFLICT (product, feed) DO UPDATE SET sequence = excluded.sequence, records = excluded.records",
      {product, feed, checkpoint.sequence, checkpoint.records});
}

void Products::NextGeneration(const std::string& product) {
  database_.Execute("UPDATE products SET generation = generation + 1 WHERE name = ?", {product});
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

}  // namespace weir::control
