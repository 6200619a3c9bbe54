#pragma once

#include "model/document/analysis.h"
#include "model/document/document.h"
#include "model/inspect/comparison.h"

namespace moduscope {

struct ComparisonResult {
    Comparison comparison;
    Snapshot other;
};

struct ComparisonRequest {
    Snapshot network;
    /// Runs on a worker.
    std::function<Snapshot(const Progress&)> openOther;
};

/// Compares the open model's weights with another file's, and again after each edit of them.
class Comparer : public Analysis<ComparisonRequest, ComparisonResult> {
    Q_OBJECT
public:
    Comparer(Document& document, Jobs& jobs, Reporter& reporter);

    /// If it fails or is cancelled, the last result stays.
    void compareWith(const QString& path, const QString& key = {});

private:
    void ended(const Outcome<ResultPtr>& outcome) override;
    void followEdit();

    Document& m_document;
    Reporter& m_reporter;
};

} // namespace moduscope
