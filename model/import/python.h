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

/// The program in resources/importer, and a temporary folder that lasts as long as this.
class ImporterScript {
public:
    struct Remarks {
        Strings notes;
        Strings warnings;
    };

    /// A place in the folder, for what goes to Python or comes back.
    std::string file(std::string_view name) const { return m_folder.path() / name; }
    /// An empty `python` means defaultPython(). Throws Error with the script's message.
    Remarks run(const std::string& python, const Strings& arguments,
                const Progress& progress) const;

    /// The command that runs the script with these arguments.
    Strings command(const std::string& python, const Strings& arguments) const;

private:
    TemporaryFolder m_folder;
};

} // namespace moduscope
