// Reads the sources of a conversion ahead of their use, with the reader that j2ksequencesrc has.
#pragma once

#include "cli/file_list.h"
#include "io/sequence_reader.h"
#include "runtime/result_memory.h"

namespace j2kcuda::cli {

class TaskSources {
 public:
  struct Source {
    std::shared_ptr<const void> memory;
    Bytes bytes;
  };

  // The tasks and the memory must outlive it.
  TaskSources(std::span<const Task> tasks, const ResultMemory& memory)
      : tasks_(tasks), sequence_(files_of(tasks)) {
    reader_.set_load([&memory](const ByteSource& file, uint64_t, const std::string&) {
      const std::shared_ptr<uint8_t> bytes = memory.ordinary(file.size());
      file.read(0, {bytes.get(), file.size()});
      return Source{bytes, {bytes.get(), file.size()}};
    });
    reader_.start(0, sequence_.size(), false);
  }

  // Of each task in turn. Throws if that one cannot be done or read. A pipe may take any time, so it is left
  // to the caller.
  Source next() {
    const Task& task = tasks_[taken_++];
    if (!task.problem.empty()) fail(StatusCode::kBadArgument, task.problem);
    if (task.is_pipe) return {};
    SequenceReader<Source>::Item item = *reader_.take();
    if (!item.status.ok()) throw Error(item.status.code, item.status.message);
    return std::move(item.contents);
  }

 private:
  static Sequence files_of(std::span<const Task> tasks) {
    std::vector<std::string> names;
    for (const Task& task : tasks) {
      if (task.problem.empty() && !task.is_pipe) names.push_back(task.input);
    }
    return Sequence::of_list(std::move(names));
  }

  const std::span<const Task> tasks_;
  size_t taken_ = 0;
  const Sequence sequence_;
  SequenceReader<Source> reader_{sequence_};
};

}  // namespace j2kcuda::cli
