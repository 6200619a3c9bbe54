#pragma once

#include "app/cli/arguments.h"
#include "model/base/atomic_file.h"

#include <memory>

namespace moduscope::cli {

/// A result file. Opened before the work, so that a bad path does not cost a whole run.
class ResultFile {
public:
    ResultFile(const std::filesystem::path& path, const Arguments& arguments)
        : m_path(path)
    {
        std::vector<std::filesystem::path> sources = {arguments.model, arguments.data,
                                                      arguments.input, arguments.dataOptions.labels,
                                                      arguments.labelMap};
        for (const Arguments::EditSource& edit : arguments.edits) {
            // A saved recipe has the steps of those given, so it may take the place of one.
            const auto* recipe = std::get_if<std::filesystem::path>(&edit);
            if (recipe != nullptr && path != arguments.savedRecipe)
                sources.push_back(*recipe);
        }
        inContext(path.string(), [&] {
            for (const std::filesystem::path& source : sources) {
                if (std::error_code ignored; std::filesystem::equivalent(path, source, ignored))
                    fail("it is one of this command's inputs, and would be overwritten");
            }
            m_file = std::make_unique<AtomicFile>(path);
        });
    }

    void write(const std::function<void(std::ostream&)>& writer)
    {
        inContext(m_path.string(), [&] {
            m_file->write(writer);
            m_file->commit();
        });
    }

private:
    std::filesystem::path m_path;
    std::unique_ptr<AtomicFile> m_file;
};

} // namespace moduscope::cli
