#include "control/program_outputs.h"

namespace weir::control {
namespace {

constexpr size_t kOutputPieceBytes = 4 << 20;

}  // namespace

void ProgramOutputs::Upload(Sequence batch, const std::string& chain, const std::string& name,
                            ByteSource& bytes) {
  std::string buffer(kOutputPieceBytes, '\0');
  for (int64_t piece = 0;; ++piece) {
    const size_t size = bytes.Read(buffer.data(), buffer.size());
    if (size == 0 && piece > 0) return;
    database_.Execute("INSERT INTO program_outputs VALUES (?, ?, ?, ?, ?)",
                      {batch, chain, name, piece, store::Blob{{buffer.data(), size}}});
  }
}

void ProgramOutputs::Download(Sequence batch, const std::string& chain, const std::string& name,
                              ByteSink& out) {
  for (int64_t piece = 0;; ++piece) {
    const store::Value bytes = database_.QueryValue(
        "SELECT bytes FROM program_outputs WHERE sequence = ? AND chain = ? AND name = ? AND piece = ?",
        {batch, chain, name, piece});
    if (bytes.is_null()) return;
    out.Write(bytes.text());
  }
}

std::vector<std::string> ProgramOutputs::Names(Sequence batch, const std::string& chain) {
  std::vector<std::string> names;
  for (const store::Row& row : database_.Query(
           "SELECT name FROM program_outputs WHERE sequence = ? AND chain = ? AND piece = 0", {batch, chain}))
    names.push_back(row[0].text());
  return names;
}

void ProgramOutputs::Forget(Sequence batch) {
  if (database_.shared()) database_.Execute("DELETE FROM program_outputs WHERE sequence = ?", {batch});
}

void ProgramOutputs::ForgetThoseOfExpiredBatches() {
  database_.Execute(
      "DELETE FROM program_outputs WHERE NOT EXISTS (SELECT 1 FROM batches WHERE batches.sequence = "
      "program_outputs.sequence AND expired = 0)");
}

}  // namespace weir::control
