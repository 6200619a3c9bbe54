#pragma once

#include "model/io/atomic_file.h"
#include "model/plan/plan.h"

#include <optional>

namespace moduscope {

/// A plan's script, and its companion file of weights if it needs one. Both are written at once,
/// and appear under their names on commit(), so that a failed export leaves nothing.
class PlanFiles {
public:
    /// `others` are files that must not be overwritten. Throws Error naming `script`.
    PlanFiles(const Network& original, const Network& edited, const Recipe& recipe,
              std::filesystem::path script, const std::vector<std::filesystem::path>& others,
              const Progress& progress = {});

    void commit();

    /// Empty if no values have changed.
    const std::filesystem::path& weightsPath() const { return m_weightsPath; }
    /// One for each step that the plan cannot reproduce.
    const Strings& warnings() const { return m_warnings; }

private:
    std::filesystem::path m_scriptPath;
    std::filesystem::path m_weightsPath;
    std::optional<AtomicFile> m_script;
    std::optional<AtomicFile> m_weights;
    Strings m_warnings;
};

} // namespace moduscope
