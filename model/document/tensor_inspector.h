#pragma once

#include "model/document/preview.h"
#include "model/inspect/portrait.h"

#include <unordered_map>

namespace moduscope {

/// Reads the values behind the focused module: statistics of its tensors, and a portrait of one.
class TensorInspector : public QObject {
    Q_OBJECT

public:
    TensorInspector(Document& document, Preview& preview, Jobs& jobs);

    /// The name of the tensor to portray. Empty for none. A new focus chooses its own first
    /// tensor, and none of its descendants', so that opening a large file reads nothing.
    const std::string& current() const { return m_current; }
    void setCurrent(const std::string& name);

    /// Null while it is being made.
    const std::shared_ptr<const Portrait>& portrait() const { return m_portrait; }
    const std::optional<Problem>& problem() const { return m_problem; }
    /// Null for a tensor that has not been read. Below a large module only the current one is.
    const Statistics* statistics(const Tensor& tensor) const;

signals:
    /// Another tensor, or its portrait has come.
    void portraitChanged();
    void statisticsChanged();

private:
    /// The tensor is kept so that its address cannot pass to another.
    using Known = std::unordered_map<const void*, std::pair<Tensor, Statistics>>;

    void followFocus();
    void followEdit();
    void portray();
    void gatherStatistics();

    Document& m_document;
    Preview& m_preview;
    Jobs& m_jobs;
    NewestJob m_portraying;
    NewestJob m_gathering;
    std::string m_current;
    /// What the newest requests run on.
    Snapshot m_network;
    std::shared_ptr<const Portrait> m_portrait;
    std::optional<Problem> m_problem;
    Known m_known;
};

} // namespace moduscope
