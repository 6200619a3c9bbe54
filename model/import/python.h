#pragma once

#include "model/base/progress.h"
#include "model/base/temporary_folder.h"

namespace moduscope {

/// Makes defaultPython() give this interpreter. An empty path takes that back.
void preferPython(const std::string& python);

/// The preferred one, else `$MODUSCOPE_PYTHON`, else that of the first environment with PyTorch
/// among the active ones, the one that LibTorch was loaded from and ownEnvironment(), else
/// `python3`.
std::string defaultPython();

/// The program in resources/importer, unpacked for as long as this lasts.
class ImporterScript {
public:
    ImporterScript();

    /// The command that starts it. An empty `python` means defaultPython().
    Strings command(const std::string& python, const Strings& arguments) const;
    /// A hash of its code.
    static const std::string& digest();

private:
    TemporaryFolder m_folder;
};

/// One job for the importer; see resources/importer/moduscope/server.py.
struct PythonJob {
    Strings words;
    /// Packages to import for good, so that later jobs need not.
    Strings imports;
    /// If empty, defaultPython().
    std::string python;
    /// It runs no model's code, and goes to the second helper, which keeps what jobs have loaded.
    bool isResident = false;
    /// It ends so soon that cancelling it would not be worth a new helper.
    bool isBrief = false;
};

struct PythonRemarks {
    Strings notes;
    Strings warnings;
    /// JSON, from a job that has a result.
    std::string result;
};

/// Throws Error, listing the forms, unless it has one of them.
void requireSpec(const std::string& spec);

/// The packages that it takes to build and export the model of a spec.
Strings packagesFor(const std::string& spec);

/// Has the helper process do the job, after those of other threads. It is started when first
/// needed, and again after a job was cancelled or it has died. Throws Error with the job's message.
PythonRemarks runInPython(const PythonJob& job, const Progress& progress);

} // namespace moduscope
