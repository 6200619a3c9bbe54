#pragma once

#include "model/handoff/exports.h"

#include <QDialog>

class QButtonGroup;
class QCheckBox;
class QFormLayout;
class QLineEdit;

namespace moduscope {

class Banner;
class Document;

/// Asks for the files of an export, and says what each format keeps and loses of this model.
class ExportDialog : public QDialog {
    Q_OBJECT

public:
    /// Deletes itself when closed. `stem` is the path to offer, without an extension.
    ExportDialog(const Document& document, const QString& stem, QWidget* parent);

    /// Fills in the choices of an earlier export.
    void offer(const ExportTargets& targets);

    /// Stays open for a name that cannot be right, and once before replacing a file.
    void accept() override;

signals:
    void chosen(const moduscope::ExportTargets& targets);

private:
    /// What the model is written as: a file, a folder, or with neither nothing.
    struct Choice {
        QString name;
        QString title;
        QString notes;
        QString extension;
        std::optional<FolderFormat> folder;

        bool writesModel() const { return folder || !extension.isEmpty(); }
    };
    /// A file for the training script.
    struct Extra {
        QCheckBox* isWanted = nullptr;
        QLineEdit* field = nullptr;
        QString extension;

        /// Empty unless it is wanted.
        std::filesystem::path path() const;
    };

    static std::vector<Choice> choicesFor(const Network& network);
    QWidget* createChoices();
    Extra addExtra(QFormLayout& form, const char* name, const QString& text, const QString& path);
    const Choice& choice() const;
    QString path() const;
    ExportTargets targets() const;
    QString mistakeIn(const ExportTargets& wanted) const;
    void followChoice();
    void followPath();
    void forgetQuestion();

    Snapshot m_network;
    std::vector<Choice> m_choices;
    QButtonGroup* m_choice;
    QLineEdit* m_path;
    Extra m_plan;
    Extra m_trainable;
    Banner* m_notice;
    QPushButton* m_export = nullptr;
    bool m_mayReplace = false;
};

} // namespace moduscope
