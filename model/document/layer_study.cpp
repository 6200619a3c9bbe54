#include "model/document/layer_study.h"

#include <functional>
#include <utility>

namespace moduscope {
namespace {

using Reply = std::shared_ptr<const LayerAnswer>;
using Kind = LayerQuestion::Kind;

Reply answerTo(const LayerRequest& request, const Progress& progress)
{
    const LayerQuestion& question = request.question;
    const Network& network = *request.pass.network;
    const RunOptions& run = request.pass.run;
    const std::optional<DataSource::Sample> sample = request.pass.readSample(network);
    if (!sample)
        return nullptr;
    LayerAnswer answer{question, sample->description};
    if (question.kind == Kind::Values) {
        answer.survey = survey(network, sample->inputs, run, {}, progress);
    } else if (question.kind == Kind::Gradients) {
        Objective objective = question.objective;
        if (objective.kind == Objective::Kind::Loss && objective.classId < 0)
            objective.classId = std::max<int64_t>(-1, sample->label.value_or(-1));
        answer.survey = survey(network, sample->inputs, run, objective, progress);
    } else if (question.precision) {
        answer.drift = drift(network, {run.device, Precision::Full}, network,
                             {run.device, *question.precision}, sample->inputs, progress);
    } else {
        answer.drift = drift(*request.original, run, network, run, sample->inputs, progress);
    }
    return std::make_shared<const LayerAnswer>(std::move(answer));
}

} // namespace

LayerStudy::LayerStudy(Document& document, DataSource& data, Jobs& jobs)
    : Analysis(jobs, answerTo, Jobs::Lane::Long)
    , m_document(document)
    , m_data(data)
{
    connect(&document, &Document::opened, this, &LayerStudy::forget);
    connect(&document, &Document::edited, this, [this] {
        // No answer depends on what is frozen: frozen parameters get gradients too.
        if (!asked().pass.network->computesSameAs(*m_document.network()))
            forget();
    });
    connect(&data, &DataSource::sampleChanged, this, &LayerStudy::forget);
    connect(&data, &DataSource::runOptionsChanged, this, &LayerStudy::forget);
}

void LayerStudy::setActive(bool active)
{
    m_isActive = active;
    if (m_needsRun)
        refresh();
}

void LayerStudy::ask(const LayerQuestion& question)
{
    if (std::exchange(m_question, question) != question)
        refresh();
}

void LayerStudy::runAgain()
{
    m_answers.erase(m_question.kind);
    refresh();
}

bool LayerStudy::lacksEdits() const
{
    return m_question.kind == Kind::Drift && !m_question.precision
        && m_document.original()->computesSameAs(*m_document.network());
}

void LayerStudy::ended(const Outcome<ResultPtr>& /*outcome*/)
{
    m_needsRun = false;
    if (result())
        m_answers[m_question.kind] = result();
}

void LayerStudy::forget()
{
    m_answers.clear();
    refresh();
}

void LayerStudy::refresh()
{
    const LayerRequest request{m_question, m_data.pass(), m_document.original()};
    const ResultPtr known = m_answers[m_question.kind];
    m_needsRun = !known || known->question != m_question;
    adopt(request, m_needsRun ? nullptr : known);
    const Snapshot& network = request.pass.network;
    if (m_needsRun && m_isActive && network && network->isRunnable() && !lacksEdits())
        run(request, tr("Measuring the layers"));
}

} // namespace moduscope
