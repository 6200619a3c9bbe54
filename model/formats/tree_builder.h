#pragma once

#include "model/base/limits.h"
#include "model/core/network.h"

namespace moduscope {

struct Listing;

/// Collects the modules and tensors of a file by dotted name and makes a network of them.
class TreeBuilder {
public:
    TreeBuilder();

    /// Adds missing ancestors too. Children keep the order in which they were first added.
    void addModule(const std::string& path, const std::string& qualifiedType = {});
    /// What is known of a module from elsewhere, should it be added. It is ignored if the program
    /// records another class, as it does once the module has been replaced.
    void describeModule(const std::string& path, std::string qualifiedType,
                        std::vector<Setting> settings);

    /// Tensors that are the same view of the same memory become one tied entry.
    void addTensor(const std::string& name, TensorEntry entry);

    bool hasTensors() const { return !m_tensors.empty(); }

    /// Adds the program's functional wrappers, so the builder is spent afterwards.
    Network build(std::shared_ptr<const Program> program, Origin origin) &&;

private:
    struct Draft {
        std::string name;
        Module module;
        std::vector<size_t> children;
        size_t parent = 0;
        /// When this module or one below it first runs.
        std::optional<SiteId> firstSite;
    };

    size_t draftAt(const std::string& path);
    TensorId idOf(TensorEntry entry);
    void applyDescriptions();
    void addSites(const Listing& listing);
    ModulePtr finish(size_t index);

    std::vector<Draft> m_drafts;
    std::unordered_map<std::string, size_t> m_draftByPath;
    std::vector<TensorEntry> m_tensors;
    /// The candidates for a tie, by a hash of their view.
    std::unordered_multimap<size_t, TensorId> m_tensorsByView;
    std::unordered_map<std::string, Module> m_descriptions;
    Allowance m_nameBytes{limit::nameBytes, "bytes of names"};
    Allowance m_elements{limit::elements, "values in its tensors"};
};

} // namespace moduscope
