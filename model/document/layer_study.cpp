#include "model/document/layer_study.h"

#include <functional>
#include <utility>

namespace moduscope {
namespace {

using Reply = std::shared_ptr<const LayerAnswer>;
using Kind = LayerQuestion::Kind;

Reply compute(const LayerQuestion& question, const Network& original, const Network& network,
              const DataSource::SampleReader& readSample, const RunOptions& run,
              const Progress& progress)
{
    const std::optional<DataSource::Sample> sample = readSample(network);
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
        answer.drift = drift(original, run, network, run, sample->inputs, progress);
    }
    return std::make_shared<const LayerAnswer>(std::move(answer));
}

} // namespace

LayerStudy::LayerStudy(Document& document, DataSource& data, Jobs& jobs)
    : m_document(document)
    , m_data(data)
    , m_jobs(jobs)
{
    connect(&document, &Document::opened, this, &LayerStudy::forget);
    connect(&document, &Document::edited, this, &LayerStudy::followEdit);
    connect(&data, &DataSource::sampleChanged, this, &LayerStudy::forget);
    connect(&data, &DataSource::runOptionsChanged, this, &LayerStudy::forget);
}

void LayerStudy::setActive(bool active)
{
    m_isActive = active;
    if (m_state == State::Working)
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

Reply LayerStudy::answer() const
{
    const auto found = m_answers.find(m_question.kind);
    const bool fits = found != m_answers.end() && found->second->question == m_question;
    return fits ? found->second : nullptr;
}

void LayerStudy::followEdit()
{
    // No answer depends on what is frozen: frozen parameters get gradients too.
    if (!m_network || !m_network->computesSameAs(*m_document.network()))
        forget();
}

void LayerStudy::forget()
{
    m_network = m_document.network();
    m_answers.clear();
    refresh();
}

void LayerStudy::refresh()
{
    m_job.drop();
    m_problem.reset();
    m_state = answer() ? State::Answered : State::Working;
    if (m_state == State::Working && m_isActive && m_network && m_network->isRunnable()) {
        const bool comparesEdits = m_question.kind == Kind::Drift && !m_question.precision;
        if (comparesEdits && m_document.original()->computesSameAs(*m_network))
            m_state = State::NoEdits;
        else
            start();
    }
    emit changed();
}

void LayerStudy::start()
{
    const auto work = [question = m_question, original = m_document.original(), network = m_network,
                       reader = m_data.sampleReader(),
                       run = m_data.runOptions()](const Progress& progress) {
        return compute(question, *original, *network, reader, run, progress);
    };
    m_job.start(m_jobs, Jobs::Lane::Long, tr("Measuring the layers"), work,
                [this](const Outcome<Reply>& outcome) {
                    m_problem = outcome.problem;
                    if (!outcome.value) {
                        m_state = m_problem ? State::Failed : State::Cancelled;
                    } else if (!*outcome.value) {
                        m_state = State::NoInput;
                    } else {
                        m_state = State::Answered;
                        m_answers[m_question.kind] = *outcome.value;
                    }
                    emit changed();
                });
}

} // namespace moduscope
