#include "model/document/tensor_inspector.h"

namespace moduscope {
namespace {

/// What is read without being asked for.
constexpr int64_t mostBytes = 400'000'000;
constexpr size_t mostTensors = 5000;

} // namespace

TensorInspector::TensorInspector(Document& document, Preview& preview, Jobs& jobs)
    : m_document(document)
    , m_preview(preview)
    , m_jobs(jobs)
{
    connect(&document, &Document::opened, this, [this] { m_known.clear(); });
    connect(&preview, &Preview::focusChanged, this, &TensorInspector::followFocus);
    connect(&document, &Document::edited, this, &TensorInspector::followEdit);
    connect(&document, &Document::editQueued, this, [this] {
        // Each stops, and starts again behind the edit.
        if (m_portraying.isRunning())
            portray();
        if (m_gathering.isRunning())
            gatherStatistics();
    });
}

void TensorInspector::setCurrent(const std::string& name)
{
    const std::string present = m_network->outline().findTensor(name) ? name : "";
    if (std::exchange(m_current, present) != present)
        portray();
}

const Statistics* TensorInspector::statistics(const Tensor& tensor) const
{
    const auto found = m_known.find(&tensor.torch());
    return found == m_known.end() ? nullptr : &found->second.second;
}

void TensorInspector::followFocus()
{
    m_network = m_document.network();
    const std::string path = m_preview.focus().toStdString();
    const std::vector<Module::Slot>& own = m_network->module(path)->tensors;
    // Files without an order list the bias first.
    auto first = std::ranges::find(own, "weight", &Module::Slot::name);
    first = first == own.end() ? own.begin() : first;
    m_current = own.empty() ? "" : joinPath(path, first->name);
    portray();
    gatherStatistics();
}

void TensorInspector::followEdit()
{
    const Snapshot before = std::exchange(m_network, m_document.network());
    if (before->computesSameAs(*m_network))
        return;
    if (!m_network->outline().findTensor(m_current))
        m_current.clear();
    portray();
    gatherStatistics();
}

void TensorInspector::portray()
{
    using Result = std::shared_ptr<const Portrait>;
    m_portraying.drop();
    m_portrait.reset();
    m_problem.reset();
    if (!m_current.empty()) {
        const auto work = [network = m_network, name = m_current](const Progress& progress) {
            return network->origin().reading([&] {
                return std::make_shared<const Portrait>(network->tensor(name).value, progress);
            });
        };
        m_portraying.start(m_jobs, Jobs::Lane::Quick, {}, work,
                           [this](const Outcome<Result>& outcome) {
                               m_portrait = outcome.value.value_or(nullptr);
                               m_problem = outcome.problem;
                               if (m_portrait)
                                   m_known[&m_portrait->tensor.torch()] = {m_portrait->tensor,
                                                                           m_portrait->statistics};
                               emit portraitChanged();
                               emit statisticsChanged();
                           });
    }
    emit portraitChanged();
}

void TensorInspector::gatherStatistics()
{
    m_gathering.drop();
    const Outline& outline = m_network->outline();
    const size_t index = outline.findNode(m_preview.focus().toStdString()).value_or(0);
    const Outline::Node& node = outline.nodes()[index];
    if (node.tensorsEnd - node.tensorsBegin > mostTensors
        || m_network->byteCount(index) > mostBytes)
        return;
    std::vector<Tensor> unread;
    for (size_t i = node.tensorsBegin; i < node.tensorsEnd; ++i) {
        if (const Tensor& value = m_network->tensor(outline.tensorNames()[i].tensor).value;
            statistics(value) == nullptr)
            unread.push_back(value);
    }
    if (unread.empty())
        return;

    const auto work = [network = m_network, unread](const Progress& progress) {
        return network->origin().reading([&] {
            Known known;
            for (const Tensor& value : unread)
                known[&value.torch()] = {value, statisticsOf(value, progress)};
            return known;
        });
    };
    // A failure leaves the cells empty, and shows when one of the tensors is chosen.
    m_gathering.start(m_jobs, Jobs::Lane::Quick, {}, work, [this](Outcome<Known> outcome) {
        if (outcome.value) {
            m_known.merge(*outcome.value);
            emit statisticsChanged();
        }
    });
}

} // namespace moduscope
