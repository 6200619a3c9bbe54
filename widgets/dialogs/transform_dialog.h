#pragma once

#include "widgets/dialogs/option_field.h"

#include <QDialog>

class QCheckBox;
class QLineEdit;

namespace moduscope {

class DraftView;
class DataSource;
class Document;
class StepDraft;

/// Asks for one step, and tries it out meanwhile. Its fields follow from the transform's options.
/// It is not modal, so the tree and the map, which mark what the step touches, can be looked
/// through.
class TransformDialog : public QDialog {
    Q_OBJECT
public:
    /// Deletes itself when closed. There is one draft, so only one may be open at a time.
    TransformDialog(const Transform& transform, Document& document, DataSource& data,
                    StepDraft& draft, const QString& selector, QWidget* parent);

    /// Applies the step once its draft has succeeded. If that fails it stays open, and says why.
    void accept() override;
    void done(int result) override;

protected:
    bool event(QEvent* event) override;

private:
    /// Throws Error for a malformed selector or option.
    Step step() const;
    void requestDraft();
    void applyIfTried();

    const Transform& m_transform;
    Document& m_document;
    StepDraft& m_draft;
    QLineEdit* m_selector;
    QCheckBox* m_leafOnly;
    DraftView* m_preview;
    /// One for each option.
    std::vector<OptionField> m_fields;
    bool m_isAccepting = false;
};

} // namespace moduscope
