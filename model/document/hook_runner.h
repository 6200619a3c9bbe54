#pragma once

#include "model/document/preview.h"

namespace moduscope {

/// One thing to keep of one node.
struct Hook {
    enum class Role { Output, Input, Gradient, GradCam, Attention };

    QString path;
    Role role = Role::Output;

    bool operator==(const Hook&) const = default;
};

/// What gradients are taken of.
struct Target {
    enum class Kind { TopClass, Class, Loss };

    Kind kind = Kind::TopClass;
    /// For Kind::Class.
    int64_t classId = 0;

    bool operator==(const Target&) const = default;
};

/// One tensor that a hook kept.
struct Record {
    Hook hook;
    /// As Capture::tensorsOf() names it.
    QString name;
    Tensor tensor;
};

struct Recording {
    /// In the order of the hooks, then of the calls.
    std::vector<Record> records;
    QStringList warnings;
    int64_t keptBytes = 0;
    /// The class whose score or loss the gradients are of.
    std::optional<int64_t> classId;
};

struct HookRequest {
    std::vector<Hook> hooks;
    Target target;
    int64_t budget = 1'000'000'000;

    bool operator==(const HookRequest&) const = default;
};

/// Keeps what some hooks see of the current sample up to date, in a pass of its own. If the forward
/// pass fails, the result has what was kept until then.
class HookRunner : public Analysis<std::pair<DataSource::Pass, HookRequest>, Recording> {
    Q_OBJECT
public:
    HookRunner(Document& document, DataSource& data, Preview& preview, Jobs& jobs);

    /// Opening another model takes its hooks away.
    const HookRequest& request() const { return m_request; }
    void setRequest(HookRequest request);
    void setTarget(const Target& target)
    {
        setRequest({m_request.hooks, target, m_request.budget});
    }
    /// The result, or else an empty one.
    const Recording& recording() const;

signals:
    void requestChanged();

private:
    void refresh();

    DataSource& m_data;
    HookRequest m_request;
};

} // namespace moduscope
