#include "cluster/program_outputs.h"

#include "repair/program.h"

namespace weir::cluster {

void ShareProgramOutputs(FileSystem& files, const config::StateFolder& folder, control::Tables& tables,
                         Sequence batch, const std::string& chain, const std::function<void()>& run) {
  const repair::Workspace workspace{&files, folder.programs(batch)};
  const std::string done = JoinPath(workspace.directory, "shared-" + chain);
  if (files.Stat(done)) return;
  const std::string outputs = repair::OutputsFolder(workspace);
  MakeDirectories(files, outputs);
  std::vector<std::string> names = tables.program_outputs.Names(batch, chain);
  if (names.empty()) {
    run();
    tables.database.Transaction([&] {
      names = tables.program_outputs.Names(batch, chain);
      if (!names.empty()) return;
      for (const std::string& name : files.List(outputs))
        tables.program_outputs.Upload(batch, chain, name, *OpenSource(files, JoinPath(outputs, name)));
    });
  }
  for (const std::string& name : names) {
    FileSink copy(files, repair::ScratchPath(workspace));
    tables.program_outputs.Download(batch, chain, name, copy);
    copy.CloseAs(JoinPath(outputs, BaseName(name)));
  }
  FileSink mark(files, repair::ScratchPath(workspace));
  mark.CloseAs(done);
}

}  // namespace weir::cluster
