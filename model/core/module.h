#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace moduscope {

/// An index into a network's tensor table. Tied names have the same one.
using TensorId = size_t;
/// An index into a program's listing.
using SiteId = int;

struct Module;
using ModulePtr = std::shared_ptr<const Module>;

enum class ModuleKind {
    Module,
    /// A functional wrapper: an operator that the parent's `forward` calls directly.
    Function,
    /// A wrapper that only rearranges its input. Hidden until asked for.
    Reshape,
};

/// A hyperparameter, with its value as Python would print it. One without a name is the whole
/// text of a module's `extra_repr()`.
struct Setting {
    std::string name;
    std::string value;
};

/// Empty if there is no such setting.
std::string settingOf(const std::vector<Setting>& settings, std::string_view name);
/// Nothing if there is none, or if it is no number.
std::optional<double> numberOf(const std::vector<Setting>& settings, std::string_view name);

/// A node of the module tree. Trees are persistent: an edit copies the nodes on its path and
/// shares the rest.
struct Module {
    struct Child {
        std::string name;
        ModulePtr module;
    };
    struct Slot {
        std::string name;
        TensorId tensor = 0;
    };

    ModuleKind kind = ModuleKind::Module;
    /// "torch.nn.modules.conv.Conv2d". Empty for wrappers, and where the file does not record it.
    std::string qualifiedType;
    /// For wrappers, the operator: "relu". Also for a module that an `activation` step has put in.
    std::string op;
    /// In registration order, with wrappers placed by when they run.
    std::vector<Child> children;
    /// The parameters and buffers that this module owns directly.
    std::vector<Slot> tensors;
    /// Where the program calls this module or runs this wrapper.
    std::vector<SiteId> sites;
    /// What the file tells of its hyperparameters. See hyperparametersOf().
    std::vector<Setting> settings;

    bool isWrapper() const { return kind != ModuleKind::Module; }
    /// "Conv2d"; "Module" when the class is not recorded.
    std::string_view type() const;
    /// Null when there is no such child.
    ModulePtr child(std::string_view name) const;

    // Each throws Error, and changes nothing, for a name that is invalid, taken or missing.
    void addChild(std::string name, ModulePtr module);
    void replaceChild(std::string_view name, ModulePtr module);
    void removeChild(std::string_view name);
};

/// Whether a child of this name is one half of a low-rank adapter, as PEFT names them.
inline bool isAdapterName(std::string_view name)
{
    return name == "lora_A" || name == "lora_B";
}

inline ModulePtr share(Module module)
{
    return std::make_shared<const Module>(std::move(module));
}

} // namespace moduscope
