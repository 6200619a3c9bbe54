#include "model/document/class_folding.h"

#include "model/document/convert.h"

namespace moduscope {

ClassFolding::ClassFolding(Evaluator& evaluator, Jobs& jobs, Reporter& reporter)
    : m_evaluator(evaluator)
    , m_jobs(jobs)
    , m_reporter(reporter)
{
    connect(&evaluator, &Evaluator::resultChanged, this, [this] {
        if (!m_evaluator.result())
            unfold();
    });
}

void ClassFolding::unfold()
{
    m_job.drop();
    m_kind = Kind::None;
    m_groups.clear();
    closeAll();
}

void ClassFolding::groupByConfusion()
{
    find(Kind::Confusions, groupsByConfusion);
}

void ClassFolding::load(const QString& path)
{
    find(Kind::File, std::bind_front(loadClassGroups, toPath(path)));
}

void ClassFolding::find(Kind kind,
                        const std::function<ClassGroups(const ConfusionMatrix&)>& groupsOf)
{
    if (!m_evaluator.result())
        return;
    m_job.start(
        m_jobs, Jobs::Lane::Quick, tr("Grouping the classes"),
        [groupsOf, matrix = m_evaluator.result()->matrix](const Progress&) {
            return groupsOf(matrix->matrix);
        },
        [this, kind](const Outcome<ClassGroups>& outcome) {
            if (outcome.value) {
                m_kind = kind;
                m_groups = *outcome.value;
                m_open.clear();
            } else {
                m_reporter.reportUnfinished(tr("Grouping the classes"), outcome);
            }
            emit changed();
        });
}

void ClassFolding::open(const std::vector<Strings>& groups)
{
    m_open.insert(groups.begin(), groups.end());
    emit changed();
}

void ClassFolding::closeAll()
{
    m_open.clear();
    emit changed();
}

} // namespace moduscope
