#include "cluster/program_outputs.h"

#include "repair/program.h"

namespace weir::cluster {
namespace {

constexpr size_t kOutputPieceBytes = 4 << 20;

void UploadOutput(store::Database& database, Sequence batch, const std::string& chain,
                  const std::string& name, ByteSource& bytes) {
  std::string buffer(kOutputPieceBytes, '\0');
  for (int64_t piece = 0;; ++piece) {
    const size_t size = bytes.Read(buffer.data(), buffer.size());
    if (size == 0 && piece > 0) return;
    database.Execute("INSERT INTO program_outputs VALUES (?, ?, ?, ?, ?)",
                     {batch, chain, name, piece, store::Blob{{buffer.data(), size}}});
  }
}

void DownloadOutput(store::Database& database, Sequence batch, const std::string& chain,
                    const std::string& name, ByteSink& out) {
  for (int64_t piece = 0;; ++piece) {
    const store::Value bytes = database.QueryValue(
        "SELECT bytes FROM program_outputs WHERE sequence = ? AND chain = ? AND name = ? AND piece = ?",
        {batch, chain, name, piece});
    if (bytes.is_null()) return;
    out.Write(bytes.text());
  }
}

}  // namespace

void ShareProgramOutputs(FileSystem& files, const config::StateFolder& folder, store::Database& database,
                         Sequence batch, const std::string& chain, const std::function<void()>& run) {
  const repair::Workspace workspace{&files, folder.programs(batch)};
  const std::string done = JoinPath(workspace.directory, "shared-" + chain);
  if (files.Stat(done)) return;
  const std::string outputs = repair::OutputsFolder(workspace);
  MakeDirectories(files, outputs);
  const auto shared_names = [&] {
    return database.Query("SELECT name FROM program_outputs WHERE sequence = ? AND chain = ? AND piece = 0",
                          {batch, chain});
  };
  std::vector<store::Row> names = shared_names();
  if (names.empty()) {
    run();
    database.Transaction([&] {
      names = shared_names();
      if (!names.empty()) return;
      for (const std::string& name : files.List(outputs))
        UploadOutput(database, batch, chain, name, *OpenSource(files, JoinPath(outputs, name)));
    });
  }
  for (const store::Row& name : names) {
    FileSink copy(files, repair::ScratchPath(workspace));
    DownloadOutput(database, batch, chain, name[0].text(), copy);
    copy.CloseAs(JoinPath(outputs, BaseName(name[0].text())));
  }
  FileSink mark(files, repair::ScratchPath(workspace));
  mark.CloseAs(done);
}

void ForgetSharedOutputs(store::Database& database, Sequence batch) {
  if (database.shared()) database.Execute("DELETE FROM program_outputs WHERE sequence = ?", {batch});
}

void ForgetSharedOutputsOfExpiredBatches(store::Database& database) {
  database.Execute(
      "DELETE FROM program_outputs WHERE NOT EXISTS (SELECT 1 FROM batches WHERE batches.sequence = "
      "program_outputs.sequence AND expired = 0)");
}

}  // namespace weir::cluster
