#pragma once

#include "model/document/analysis.h"
#include "model/document/embedding_shelf.h"
#include "model/document/evaluator.h"
#include "model/document/module_selection.h"

namespace moduscope {

template <typename Result> struct RunStudyRequest {
    RunPtr run;
    /// See cutToEmbed().
    std::string path;
    /// The path of a second data set. May be empty.
    QString otherData;
    std::shared_ptr<EmbeddingShelf> shelf;
    /// Shows a part of the result.
    std::function<void(std::shared_ptr<const Result>)> show;
};

/// What a study depends on, besides the run under review as its data labels it.
struct StudyNeeds {
    bool module = false;
    bool corrections = false;
};

/// A result about the run under review, which follows that while it is active.
template <typename Result> class RunStudy : public Analysis<RunStudyRequest<Result>, Result> {
public:
    using Base = Analysis<RunStudyRequest<Result>, Result>;

    RunStudy(typename Base::Compute compute, QString title, StudyNeeds needs, Evaluator& evaluator,
             ModuleSelection& selection, std::shared_ptr<EmbeddingShelf> shelf, Jobs& jobs)
        : Base(jobs, compute, Jobs::Lane::Long)
        , m_title(std::move(title))
        , m_needs(needs)
        , m_evaluator(evaluator)
        , m_selection(selection)
        , m_shelf(std::move(shelf))
    {
        QObject::connect(&evaluator, &Evaluator::resultChanged, this, &RunStudy::follow);
        QObject::connect(&evaluator, &Evaluator::started, this, &RunStudy::makeWay);
        QObject::connect(&selection, &ModuleSelection::currentChanged, this, &RunStudy::follow);
    }

    void setActive(bool isActive)
    {
        if (std::exchange(m_isActive, isActive) != isActive && isActive && this->wasCancelled())
            this->clear();
        follow();
    }

    void setOtherData(const QString& path)
    {
        m_otherData = path;
        follow();
    }

    /// After it has failed or was cancelled.
    void runAgain()
    {
        this->clear();
        follow();
    }

private:
    void follow()
    {
        const RunPtr run =
            m_needs.corrections ? m_evaluator.result() : uncorrected(m_evaluator.result());
        std::string path = m_needs.module ? m_selection.current().toStdString() : "";
        // An edit since the run may have added it.
        while (run && run->network && !path.empty() && !run->network->outline().findNode(path))
            path = std::string(parentPath(path));
        const RunStudyRequest<Result>& asked = this->asked();
        if (run == asked.run && path == asked.path && m_otherData == asked.otherData)
            return;
        if (asked.run
            && (!run || !m_isActive || asked.run->dataset != run->dataset || !run->dataset))
            this->clear();
        if (run && m_isActive) {
            using Part = typename Base::ResultPtr;
            this->run(
                {run, path, m_otherData, m_shelf,
                 this->template relay<Part>([this](const Part& part) { this->setResult(part); })},
                m_title);
        }
    }

    QString m_title;
    StudyNeeds m_needs;
    Evaluator& m_evaluator;
    ModuleSelection& m_selection;
    std::shared_ptr<EmbeddingShelf> m_shelf;
    QString m_otherData;
    bool m_isActive = false;
};

} // namespace moduscope
