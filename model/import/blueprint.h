#pragma once

#include "model/base/json.h"
#include "model/base/progress.h"
#include "model/base/temporary_folder.h"

// Private to the engine.

namespace moduscope {

/// What resources/importer/moduscope/building.py makes of an architecture: all of a model but its
/// weights. It is kept in the user's cache, under a hash of all that it was made from.
class Blueprint {
public:
    /// Nothing if there is none, or if the user's code has changed since.
    static std::optional<Blueprint> recall(const std::string& key);
    /// Runs Python.
    static Blueprint draw(OrderedJson request, const Strings& packages, const Progress& progress);
    /// Only of one that has just been drawn.
    void remember(const std::string& key) const;

    /// The tensors that the model makes itself.
    std::filesystem::path ownTensors() const { return m_folder / "own.pth"; }
    /// Empty if only the tree was asked for.
    std::filesystem::path graph() const;
    /// Only of one that has just been drawn. See preprocessingAgrees().
    std::filesystem::path proof() const { return m_folder / "proof.pth"; }

    nlohmann::json model;

private:
    explicit Blueprint(std::filesystem::path folder);

    std::filesystem::path m_folder;
    std::shared_ptr<TemporaryFolder> m_scratch;
};

} // namespace moduscope
