#include "model/document/tensor_inspector.h"

namespace moduscope {
namespace {

/// What is read without being asked for.
constexpr int64_t mostBytes = 400'000'000;
constexpr size_t mostTensors = 5000;

TensorInspector::ResultPtr portraitOf(const PortraitRequest& request, const Progress& progress)
{
    const Network& network = *request.network;
    return network.origin().reading([&] {
        return std::make_shared<const Portrait>(network.tensor(request.name).value, progress);
    });
}

} // namespace

TensorInspector::TensorInspector(Document& document, ModuleSelection& selection, Jobs& jobs)
    : Analysis(jobs, portraitOf)
    , m_document(document)
    , m_selection(selection)
    , m_jobs(jobs)
{
    connect(&document, &Document::opened, this, [this] {
        m_known.clear();
        gatherStatistics();
    });
    connect(&selection, &ModuleSelection::currentChanged, this, &TensorInspector::gatherStatistics);
    connect(&selection, &ModuleSelection::changed, this, &TensorInspector::portray);
    connect(&document, &Document::edited, this, &TensorInspector::portray);
    connect(&document, &Document::editQueued, this, [this] {
        makeWay();
        if (m_gathering.isRunning())
            gatherStatistics();
    });
}

const Statistics* TensorInspector::statistics(const Tensor& tensor) const
{
    const auto found = m_known.find(&tensor.torch());
    return found == m_known.end() ? nullptr : &found->second.second;
}

void TensorInspector::ended(const Outcome<ResultPtr>& /*outcome*/)
{
    if (result())
        m_known[&result()->tensor.torch()] = {result()->tensor, result()->statistics};
    emit statisticsChanged();
}

void TensorInspector::portray()
{
    PortraitRequest request{m_document.network(), m_selection.tensor()};
    const std::string path = m_selection.current().toStdString();
    if (const auto& own = request.network->module(path)->tensors;
        request.name.empty() && !own.empty()) {
        // Files without an order list the bias first.
        const auto weight = std::ranges::find(own, "weight", &Module::Slot::name);
        request.name = joinPath(path, (weight == own.end() ? own.begin() : weight)->name);
    }
    const bool hasSameValues = asked().network && asked().network->computesSameAs(*request.network);
    if (hasSameValues && request.name == current())
        return;
    adopt(request, nullptr);
    if (!request.name.empty())
        run(request);
    if (!hasSameValues)
        gatherStatistics();
}

void TensorInspector::gatherStatistics()
{
    m_gathering.drop();
    const Snapshot network = m_document.network();
    const Outline& outline = network->outline();
    const size_t index = outline.findNode(m_selection.current().toStdString()).value_or(0);
    const Outline::Node& node = outline.nodes()[index];
    if (node.tensorsEnd - node.tensorsBegin > mostTensors || network->byteCount(index) > mostBytes)
        return;
    std::vector<Tensor> unread;
    for (size_t i = node.tensorsBegin; i < node.tensorsEnd; ++i) {
        if (const Tensor& value = network->tensor(outline.tensorNames()[i].tensor).value;
            statistics(value) == nullptr)
            unread.push_back(value);
    }
    if (unread.empty())
        return;

    const auto work = [network, unread](const Progress& progress) {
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
