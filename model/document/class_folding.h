#pragma once

#include "model/diagnosis/class_groups.h"
#include "model/document/evaluator.h"

namespace moduscope {

/// The groups into which the matrix folds its classes, and which of them are open.
class ClassFolding : public QObject {
    Q_OBJECT
public:
    enum class Kind { None, Confusions, File };

    ClassFolding(Evaluator& evaluator, Jobs& jobs, Reporter& reporter);

    Kind kind() const { return m_kind; }
    void unfold();
    /// Both go by the run under review, and last from run to run.
    void groupByConfusion();
    void load(const QString& path);

    void open(const std::vector<Strings>& groups);
    bool hasOpenGroups() const { return !m_open.empty(); }
    void closeAll();
    FoldedMatrix folded(const ConfusionMatrix& matrix) const
    {
        return fold(matrix, m_groups, m_open);
    }

signals:
    /// Also when loading has failed.
    void changed();

private:
    void find(Kind kind, const std::function<ClassGroups(const ConfusionMatrix&)>& groupsOf);

    Evaluator& m_evaluator;
    Jobs& m_jobs;
    Reporter& m_reporter;
    NewestJob m_job;
    Kind m_kind = Kind::None;
    ClassGroups m_groups;
    std::set<Strings> m_open;
};

} // namespace moduscope
