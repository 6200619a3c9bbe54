#pragma once

#include "model/transforms/transform.h"

#include <QDialog>

class QCheckBox;
class QLineEdit;

namespace moduscope {

class Banner;

/// Asks for one step. Its fields follow from the transform's options.
class TransformDialog : public QDialog {
    Q_OBJECT
public:
    /// Deletes itself when closed.
    TransformDialog(const Transform& transform, Snapshot network, const QString& selector,
                    QWidget* parent);

    /// Stays open, and says why, if the selector or an option is wrong.
    void accept() override;

signals:
    void chosen(const moduscope::Step& step);

private:
    using Reader = std::function<OptionValue()>;

    /// The editor for an option, and how to read it.
    static std::pair<QWidget*, Reader> makeField(const OptionSpec& spec);

    const Transform& m_transform;
    Snapshot m_network;
    QLineEdit* m_selector;
    QCheckBox* m_leafOnly;
    Banner* m_problem;
    /// One for each option.
    std::vector<Reader> m_readers;
};

} // namespace moduscope
