#pragma once

#include "model/base/text.h"
#include "model/core/origin.h"
#include "model/core/outline.h"
#include "model/core/tensor.h"

#include <filesystem>

namespace moduscope {

class Program;

enum class TensorKind { Parameter, Buffer };

struct TensorEntry {
    Tensor value;
    TensorKind kind = TensorKind::Parameter;
    /// Kept here rather than in the tensor, which other snapshots share.
    bool requiresGrad = false;
    /// For the running statistics of a normalisation layer: training should not update them.
    bool held = false;
    /// False while neither the file nor a step has said what `requiresGrad` is. It then has the
    /// value that a new model would have.
    bool isRecorded = true;
    /// False for a buffer that is no part of the state dict.
    bool persistent = true;

    bool isParameter() const { return kind == TensorKind::Parameter; }
};

/// "trainable", "frozen", "not recorded", "buffer" or "buffer, held".
std::string_view stateName(const TensorEntry& entry);

/// Whether a buffer of this name holds the running statistics of a normalisation layer.
bool isStatistic(std::string_view tensorName);

struct ParameterCount {
    int64_t total = 0;
    int64_t trainable = 0;
    /// Recorded as frozen, which an integer tensor in a state dict is not.
    int64_t frozen = 0;
};

/// A module tree, its tensors and the program that runs them.
///
/// It is a value: a copy is independent, yet shares every tensor until one is replaced. Threads
/// pass it around as a Snapshot, which nothing changes.
class Network {
public:
    Network(const ModulePtr& root, std::vector<TensorEntry> tensors,
            std::shared_ptr<const Program> program = nullptr, Origin origin = {});

    const ModulePtr& root() const { return m_outline->nodes().front().module; }
    const Outline& outline() const { return *m_outline; }
    void setRoot(const ModulePtr& root);
    /// Throws Error when there is no such module.
    const ModulePtr& module(const std::string& path) const;
    void replaceModule(const std::string& path, ModulePtr replacement);

    const TensorEntry& tensor(TensorId id) const { return m_tensors.at(id); }
    TensorEntry& tensor(TensorId id) { return m_tensors.at(id); }
    /// Ids are never reused, so this counts tensors that have left the tree too.
    size_t tensorCount() const { return m_tensors.size(); }
    /// The tensor belongs to the network once a module has a slot for it.
    TensorId addTensor(TensorEntry entry);
    /// Throws Error when there is no such tensor.
    const TensorEntry& tensor(const std::string& name) const;

    bool ownsParameters(const Module& module) const;
    /// Elements in the subtree of an outline node, a tied tensor counted once.
    ParameterCount countParameters(size_t node = 0) const;
    ParameterCount countParameters(std::vector<TensorId> tensors) const;

    /// Whether a parameter's `requiresGrad` is only assumed.
    bool hasUnrecordedFlags() const;
    /// What the tensors of a subtree take, a tied one counted once.
    int64_t byteCount(size_t node = 0) const;

    bool hasProgram() const { return m_program != nullptr; }
    bool isRunnable() const;
    /// Throws Error, naming the file and the obstacle, unless isRunnable().
    void requireRunnable() const;
    /// Throws Error when the network has no program.
    const Program& program() const;
    void setProgram(std::shared_ptr<const Program> program) { m_program = std::move(program); }
    /// Whether both compute the same outputs by construction, as after a freeze.
    bool computesSameAs(const Network& other) const;

    const Origin& origin() const { return *m_origin; }
    /// Calls `amend` on a copy of the origin, since other snapshots share it.
    void amendOrigin(const std::function<void(Origin&)>& amend);

private:
    std::shared_ptr<const Outline> m_outline;
    std::vector<TensorEntry> m_tensors;
    std::shared_ptr<const Program> m_program;
    std::shared_ptr<const Origin> m_origin;
};

using Snapshot = std::shared_ptr<const Network>;

} // namespace moduscope
