#include "model/core/network.h"

#include "model/base/error.h"

#include <algorithm>

namespace moduscope {

constexpr std::string_view howToRun = "Name its architecture with --as, or import the model with "
                                      "these weights (File > Import, or 'moduscope-cli import')";

std::string_view stateName(const TensorEntry& entry)
{
    if (entry.isParameter())
        return !entry.isRecorded ? "not recorded" : entry.requiresGrad ? "trainable" : "frozen";
    return entry.held ? "buffer, held" : "buffer";
}

bool isStatistic(std::string_view tensorName)
{
    const std::string_view name = lastComponent(tensorName);
    return name == "running_mean" || name == "running_var" || name == "num_batches_tracked";
}

Network::Network(const ModulePtr& root, std::vector<TensorEntry> tensors,
                 std::shared_ptr<const Program> program, Origin origin)
    : m_outline(std::make_shared<const Outline>(root))
    , m_tensors(std::move(tensors))
    , m_program(std::move(program))
    , m_origin(std::make_shared<const Origin>(std::move(origin)))
{
}

void Network::setRoot(const ModulePtr& root)
{
    m_outline = std::make_shared<const Outline>(root);
}

const ModulePtr& Network::module(const std::string& path) const
{
    const auto node = m_outline->findNode(path);
    if (!node)
        fail("there is no module ", inQuotes(path));
    return m_outline->nodes()[*node].module;
}

void Network::replaceModule(const std::string& path, ModulePtr replacement)
{
    for (std::string at = path; !at.empty(); at = std::string(parentPath(at))) {
        Module parent = *module(std::string(parentPath(at)));
        parent.replaceChild(lastComponent(at), std::move(replacement));
        replacement = share(std::move(parent));
    }
    setRoot(replacement);
}

const TensorEntry& Network::tensor(const std::string& name) const
{
    const auto id = m_outline->findTensor(name);
    if (!id)
        fail("there is no tensor ", inQuotes(name));
    return tensor(*id);
}

TensorId Network::addTensor(TensorEntry entry)
{
    m_tensors.push_back(std::move(entry));
    return m_tensors.size() - 1;
}

bool Network::ownsParameters(const Module& module) const
{
    return std::ranges::any_of(module.tensors, [&](const Module::Slot& slot) {
        return tensor(slot.tensor).isParameter();
    });
}

ParameterCount Network::countParameters(size_t node) const
{
    const Outline::Node& subtree = m_outline->nodes().at(node);
    std::vector<TensorId> tensors;
    for (size_t i = subtree.tensorsBegin; i < subtree.tensorsEnd; ++i)
        tensors.push_back(m_outline->tensorNames()[i].tensor);
    return countParameters(std::move(tensors));
}

ParameterCount Network::countParameters(std::vector<TensorId> tensors) const
{
    // The tensors of a subtree are nearly always in order already.
    if (!std::ranges::is_sorted(tensors))
        std::ranges::stable_sort(tensors);
    tensors.erase(std::unique(tensors.begin(), tensors.end()), tensors.end());
    ParameterCount count;
    for (const TensorId id : tensors) {
        if (const TensorEntry& entry = tensor(id); entry.isParameter()) {
            count.total += entry.value.elementCount();
            count.frozen +=
                entry.isRecorded && !entry.requiresGrad ? entry.value.elementCount() : 0;
            count.trainable += entry.requiresGrad ? entry.value.elementCount() : 0;
        }
    }
    return count;
}

bool Network::hasUnrecordedFlags() const
{
    return std::ranges::any_of(m_outline->tensorNames(), [&](const Outline::TensorName& name) {
        return tensor(name.tensor).isParameter() && !tensor(name.tensor).isRecorded;
    });
}

int64_t Network::byteCount(size_t node) const
{
    const Outline::Node& subtree = m_outline->nodes().at(node);
    std::vector<bool> isCounted(m_tensors.size());
    int64_t bytes = 0;
    for (size_t i = subtree.tensorsBegin; i < subtree.tensorsEnd; ++i) {
        const TensorId id = m_outline->tensorNames()[i].tensor;
        bytes += isCounted[id] ? 0 : tensor(id).value.byteCount();
        isCounted[id] = true;
    }
    return bytes;
}

bool Network::isRunnable() const
{
    return m_program && m_origin->obstacle.empty();
}

void Network::requireRunnable() const
{
    if (!m_program)
        fail(m_origin->path.string(), " cannot run: ", m_origin->obstacle, ". ", howToRun);
    if (!isRunnable())
        fail(m_origin->path.string(), " cannot run: ", m_origin->obstacle);
}

const Program& Network::program() const
{
    if (!m_program)
        fail("this needs a forward pass, which the file does not provide. ", howToRun);
    return *m_program;
}

bool Network::computesSameAs(const Network& other) const
{
    return m_program == other.m_program && m_outline == other.m_outline
        && m_origin->scores == other.m_origin->scores
        && std::ranges::equal(m_tensors, other.m_tensors, [](const auto& mine, const auto& theirs) {
               return &mine.value.torch() == &theirs.value.torch();
           });
}

void Network::amendOrigin(const std::function<void(Origin&)>& amend)
{
    Origin origin = *m_origin;
    amend(origin);
    m_origin = std::make_shared<const Origin>(std::move(origin));
}

} // namespace moduscope
