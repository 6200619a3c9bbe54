#pragma once

#include "model/document/analysis.h"
#include "model/document/module_selection.h"
#include "model/inspect/portrait.h"

#include <unordered_map>

namespace moduscope {

struct PortraitRequest {
    Snapshot network;
    /// Empty for none.
    std::string name;
};

/// Reads the values behind the current module: statistics of its tensors, and a portrait of the
/// chosen one. Until one is chosen that is the module's own weight, and none of its descendants',
/// so that opening a large file reads nothing. There is no result while a portrait is being made.
class TensorInspector : public Analysis<PortraitRequest, Portrait> {
    Q_OBJECT
public:
    TensorInspector(Document& document, ModuleSelection& selection, Jobs& jobs);

    /// The name of the tensor that is portrayed.
    const std::string& current() const { return asked().name; }
    /// Null for a tensor that has not been read. Below a large module only the current one is.
    const Statistics* statistics(const Tensor& tensor) const;

signals:
    void statisticsChanged();

private:
    /// The tensor is kept so that its address cannot pass to another.
    using Known = std::unordered_map<const void*, std::pair<Tensor, Statistics>>;

    void ended(const Outcome<ResultPtr>& outcome) override;
    void portray();
    void gatherStatistics();

    Document& m_document;
    ModuleSelection& m_selection;
    Jobs& m_jobs;
    NewestJob m_gathering;
    Known m_known;
};

} // namespace moduscope
