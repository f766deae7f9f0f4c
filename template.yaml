AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: cutover - finishes the releases that no process runs, and removes failed Auto Scaling groups

Parameters:
  PassableRoles:
    Type: CommaDelimitedList
    Description: ARNs of the roles that your instances and lifecycle hooks use. A * matches any text.
    AllowedPattern: ^arn:[^:]+:iam::[0-9*]+:role/.+$
    ConstraintDescription: must be role ARNs, like arn:aws:iam::111122223333:role/web-*
  UserPools:
    Type: CommaDelimitedList
    Default: none
    AllowedPattern: ^(none|arn:[^:]+:cognito-idp:.+)$
    Description: ARNs of the Cognito user pools that sign users in on rules whose weights move, or none.
  ImageParameters:
    Type: CommaDelimitedList
    Default: none
    AllowedPattern: ^(none|arn:[^:]+:ssm:[^:]+:[^:]+:parameter/[A-Za-z0-9_.-][^:]*)$
    ConstraintDescription: must be ARNs of some parameters and not of all, like arn:aws:ssm:us-east-1:111122223333:parameter/images/*, or none
    Description: ARNs of the Systems Manager parameters that your launch templates take AMIs from, or none. AWS's public ones need no entry.
  OtherTopics:
    Type: CommaDelimitedList
    Default: none
    AllowedPattern: ^(none|arn:[^:]+:sns:.+)$
    ConstraintDescription: must be ARNs of SNS topics, or none
    Description: ARNs of the SNS topics in other regions or accounts that releases name with --sns, or none.
  InPlaceGroups:
    Type: CommaDelimitedList
    Default: none
    AllowedPattern: ^[^?$:]+$
    ConstraintDescription: must be names of Auto Scaling groups, or none
    Description: Names of the Auto Scaling groups that the function may release in place, or none. A * matches any text.
  TrustedStacks:
    Type: CommaDelimitedList
    Default: none
    AllowedPattern: ^(none|arn:[^:]+:iam::[0-9]{12}:role/cutover-stack/[^*]+)$
    ConstraintDescription: must be the outputs Role of other cutover stacks, or none
    Description: The outputs Role of the stacks in other regions or accounts whose detached fleets have services here, or none.
  Subnets:
    Type: CommaDelimitedList
    Default: none
    AllowedPattern: ^(none|subnet-[0-9a-f]+)$
    ConstraintDescription: must be ids of subnets, or none
    Description: Private subnets from which the function reaches a Prometheus in your VPC, or none. They need a NAT gateway, or it cannot reach AWS.
  SecurityGroups:
    Type: CommaDelimitedList
    Default: none
    AllowedPattern: ^(none|sg-[0-9a-f]+)$
    ConstraintDescription: must be ids of security groups, or none
    Description: The function's security groups in those subnets, or none. They must let it out to Prometheus, and to AWS on port 443.
  TableName:
    Type: String
    Default: cutover
    Description: The DynamoDB table of records, as the commands' --table names it.
    AllowedPattern: ^[A-Za-z0-9_.-]{3,72}$
  TableExists:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Whether that table was there before the stack. Any cutover command that changes something creates it.
  ReportOnly:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Only say which of the groups that cutover did not create it would delete.
  SlackWebhook:
    Type: String
    # Not empty, since `sam deploy --guided` takes no empty answer for a secret.
    Default: none
    NoEcho: true
    AllowedPattern: ^(none|https://\S+)$
    Description: A Slack incoming webhook to tell what the stack does, or none.
  Webhook:
    Type: String
    Default: none
    NoEcho: true
    AllowedPattern: ^(none|https?://\S+)$
    Description: An address to post the stack's events to as JSON, or none.
  HookTopic:
    Type: String
    Default: ""
    AllowedPattern: ^(arn:[^:]+:sns:.+)?$
    Description: Optional. The ARN of an SNS topic that your lifecycle hooks notify.
  HookQueue:
    Type: String
    Default: ""
    AllowedPattern: ^(arn:[^:]+:sqs:.+)?$
    Description: Optional. The ARN of an SQS queue that your lifecycle hooks notify, and that nothing else reads. Its visibility timeout must be 300 s or more.
  LogRetentionDays:
    Type: Number
    Default: 30
    AllowedValues: [1, 3, 5, 7, 14, 30, 60, 90, 180, 365, 731, 3653]
    Description: How long the function's log is kept.

Conditions:
  CreatesTable: !Equals [!Ref TableExists, "false"]
  HasUserPools: !Not [!Equals [!Join ["", !Ref UserPools], none]]
  HasImageParameters: !Not [!Equals [!Join ["", !Ref ImageParameters], none]]
  HasOtherTopics: !Not [!Equals [!Join ["", !Ref OtherTopics], none]]
  HasInPlaceGroups: !Not [!Equals [!Join ["", !Ref InPlaceGroups], none]]
  HasTrustedStacks: !Not [!Equals [!Join ["", !Ref TrustedStacks], none]]
  HasSubnets: !Not [!Equals [!Join ["", !Ref Subnets], none]]
  HasSlackWebhook: !Not [!Equals [!Ref SlackWebhook, none]]
  HasWebhook: !Not [!Equals [!Ref Webhook, none]]
  HasHookTopic: !Not [!Equals [!Ref HookTopic, ""]]
  HasHookQueue: !Not [!Equals [!Ref HookQueue, ""]]

Resources:
  Function:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: go1.x
    Properties:
      CodeUri: lambda/
      Handler: bootstrap
      Runtime: provided.al2023
      Architectures: [arm64]
      MemorySize: 512
      # It never waits, but one sweep reads every service.
      Timeout: 300
      Role: !GetAtt FunctionRole.Arn
      VpcConfig: !If
        - HasSubnets
        - { SubnetIds: !Ref Subnets, SecurityGroupIds: !Ref SecurityGroups }
        - !Ref AWS::NoValue
      LoggingConfig:
        LogFormat: JSON
        LogGroup: !Ref Log
      Environment:
        Variables:
          CUTOVER_TABLE: !If [CreatesTable, !Ref Table, !Ref TableName]
          # By name, since the state machine refers to the function.
          CUTOVER_STATE_MACHINE: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:cutover-${TableName}
          CUTOVER_REPORT_ONLY: !Ref ReportOnly
          CUTOVER_ROLE: !GetAtt FunctionRole.Arn
          CUTOVER_TRUSTED_STACKS: !If [HasTrustedStacks, !Join [" ", !Ref TrustedStacks], ""]
          CUTOVER_IN_PLACE_GROUPS: !If [HasInPlaceGroups, !Join [",", !Ref InPlaceGroups], ""]
          CUTOVER_SNS: !Ref Topic
          CUTOVER_SLACK: !If [HasSlackWebhook, !Ref SlackWebhook, ""]
          CUTOVER_WEBHOOK: !If [HasWebhook, !Ref Webhook, ""]
      # Lambda would retry after a minute, by when the next sweep has done the work.
      EventInvokeConfig:
        MaximumRetryAttempts: 0
        MaximumEventAgeInSeconds: 300
        DestinationConfig:
          OnFailure:
            Type: SQS
            Destination: !GetAtt DeadLetters.Arn
      Events:
        Sweep:
          Type: Schedule
          Properties:
            Schedule: rate(1 minute)

  # An event has no tags, so the names of cutover's hooks are all that tells its groups from others.
  HookRule:
    Type: AWS::Events::Rule
    Properties:
      Description: Queues the events of cutover's own lifecycle hooks.
      EventPattern:
        source: [aws.autoscaling]
        detail-type:
          - EC2 Instance-launch Lifecycle Action
          - EC2 Instance-terminate Lifecycle Action
        detail:
          LifecycleHookName: [cutover-launch, cutover-terminate]
      Targets:
        - Id: HookEvents
          Arn: !GetAtt HookEvents.Arn

  HookEvents:
    Type: AWS::SQS::Queue
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      # Longer than the function's timeout, as Lambda demands.
      VisibilityTimeout: 360
      MessageRetentionPeriod: 3600
      SqsManagedSseEnabled: true
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt DeadLetters.Arn
        maxReceiveCount: 2

  HookRuleMaySend:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref HookEvents]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: { Service: events.amazonaws.com }
            Action: sqs:SendMessage
            Resource: !GetAtt HookEvents.Arn
            Condition:
              ArnEquals:
                aws:SourceArn: !GetAtt HookRule.Arn

  HookEventsMapping:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      EventSourceArn: !GetAtt HookEvents.Arn
      FunctionName: !Ref Function
      # A larger batch needs a batching window, with which a quiet queue can hold an event for 20 s.
      BatchSize: 10
      ScalingConfig:
        MaximumConcurrency: 2
      FunctionResponseTypes: [ReportBatchItemFailures]

  StateMachine:
    Type: AWS::Serverless::StateMachine
    Properties:
      # The policy that `cutover iam` prints admits names that start with cutover.
      Name: !Sub cutover-${TableName}
      Policies:
        - LambdaInvokePolicy:
            FunctionName: !Ref Function
      DefinitionSubstitutions:
        Function: !GetAtt Function.Arn
        Partition: !Ref AWS::Partition
      Definition:
        Comment: Calls the function until it says that the job is done, and waits in between.
        StartAt: Advance
        States:
          Advance:
            Type: Task
            Resource: arn:${Partition}:states:::lambda:invoke
            Parameters:
              FunctionName: ${Function}
              Payload.$: $
            OutputPath: $.Payload
            # After these, the next sweep starts another execution.
            Retry:
              - ErrorEquals: [States.ALL]
                MaxAttempts: 5
                IntervalSeconds: 2
                BackoffRate: 2
            Next: Done?
          Done?:
            Type: Choice
            Choices:
              - Variable: $.done
                BooleanEquals: true
                Next: Done
            Default: Wait
          Wait:
            Type: Wait
            SecondsPath: $.wait_seconds
            Next: Advance
          Done:
            Type: Succeed

  Table:
    Type: AWS::DynamoDB::Table
    Condition: CreatesTable
    # The commands go on using it without the stack. Its protection would also fail the rollback of a first install.
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      TableName: !Ref TableName
      BillingMode: PAY_PER_REQUEST
      DeletionProtectionEnabled: true
      PointInTimeRecoverySpecification:
        PointInTimeRecoveryEnabled: true
      AttributeDefinitions:
        - { AttributeName: service, AttributeType: S }
        - { AttributeName: entry, AttributeType: S }
      KeySchema:
        - { AttributeName: service, KeyType: HASH }
        - { AttributeName: entry, KeyType: RANGE }

  Log:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  DeadLetters:
    Type: AWS::SQS::Queue
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      MessageRetentionPeriod: 1209600
      SqsManagedSseEnabled: true

  Topic:
    Type: AWS::SNS::Topic

  FunctionFails:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: !Sub cutover's function failed in 3 of 5 minutes. The cause is in the log group ${Log}.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{ Name: FunctionName, Value: !Ref Function }]
      Statistic: Sum
      Period: 60
      EvaluationPeriods: 5
      DatapointsToAlarm: 3
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  FunctionIsSilent:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: cutover's function has not run for 10 minutes. Check its schedule and the account's Lambda concurrency.
      Namespace: AWS/Lambda
      MetricName: Invocations
      Dimensions: [{ Name: FunctionName, Value: !Ref Function }]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 2
      ComparisonOperator: LessThanThreshold
      Threshold: 1
      TreatMissingData: breaching
      AlarmActions: [!Ref Topic]

  ExecutionFails:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: An execution of cutover's state machine failed. The next sweep goes on with its release; see `cutover status`.
      Namespace: AWS/States
      MetricName: ExecutionsFailed
      Dimensions: [{ Name: StateMachineArn, Value: !Ref StateMachine }]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  HookTopicMayInvoke:
    Type: AWS::Lambda::Permission
    Condition: HasHookTopic
    Properties:
      Action: lambda:InvokeFunction
      FunctionName: !Ref Function
      Principal: sns.amazonaws.com
      SourceArn: !Ref HookTopic

  HookTopicSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasHookTopic
    DependsOn: HookTopicMayInvoke
    Properties:
      TopicArn: !Ref HookTopic
      Protocol: lambda
      Endpoint: !GetAtt Function.Arn

  HookQueueMapping:
    Type: AWS::Lambda::EventSourceMapping
    Condition: HasHookQueue
    Properties:
      EventSourceArn: !Ref HookQueue
      FunctionName: !Ref Function
      ScalingConfig:
        MaximumConcurrency: 2
      FunctionResponseTypes: [ReportBatchItemFailures]

  MetricsPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Lets cutover's function read the metrics that gate its releases.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: QueryWorkspaces
            Effect: Allow
            Action:
              - aps:QueryMetrics
            Resource:
              - !Sub arn:${AWS::Partition}:aps:*:${AWS::AccountId}:workspace/*
          - Sid: ReadMetricSecrets
            Effect: Allow
            Action:
              - secretsmanager:GetSecretValue
            Resource:
              - !Sub arn:${AWS::Partition}:secretsmanager:${AWS::Region}:${AWS::AccountId}:secret:cutover/metrics/*-??????
          - Sid: ReadMetricParameters
            Effect: Allow
            Action:
              - ssm:GetParameter
            Resource:
              - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/cutover/metrics/*

  # These statements are not in the role's own policy, which needs its room for the lists in the parameters.
  GroupsPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Lets cutover's function read the account, and change the groups and instances that have cutover's tags.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          # From here to the empty line, written by: go test ./internal/aws/iampolicy -update
          - Sid: Read
            Effect: Allow
            Action:
              - autoscaling:DescribeAccountLimits
              - autoscaling:DescribeAutoScalingGroups
              - autoscaling:DescribeInstanceRefreshes
              - autoscaling:DescribeLifecycleHooks
              - autoscaling:DescribeNotificationConfigurations
              - autoscaling:DescribePolicies
              - autoscaling:DescribeScalingActivities
              - autoscaling:DescribeScheduledActions
              - autoscaling:DescribeTrafficSources
              - cloudformation:DescribeStacks
              - cloudwatch:DescribeAlarm*
              - cloudwatch:GetMetricData
              - ec2:DescribeImages
              - ec2:DescribeInstanceStatus
              - ec2:DescribeInstanceTypeOfferings
              - ec2:DescribeInstanceTypes
              - ec2:DescribeInstances
              - ec2:DescribeKeyPairs
              - ec2:DescribeLaunchTemplateVersions
              - ec2:DescribeLaunchTemplates
              - ec2:DescribeSecurityGroups
              - ec2:DescribeSubnets
              - elasticloadbalancing:DescribeInstanceHealth
              - elasticloadbalancing:DescribeListeners
              - elasticloadbalancing:DescribeLoadBalancerAttributes
              - elasticloadbalancing:DescribeLoadBalancers
              - elasticloadbalancing:DescribeRules
              - elasticloadbalancing:DescribeTags
              - elasticloadbalancing:DescribeTargetGroupAttributes
              - elasticloadbalancing:DescribeTargetGroups
              - elasticloadbalancing:DescribeTargetHealth
              - iam:GetInstanceProfile
              - iam:ListInstanceProfiles
              - servicequotas:GetAWSDefaultServiceQuota
              - servicequotas:GetServiceQuota
            Resource:
              - "*"
          - Sid: FindFailed
            Effect: Allow
            Action:
              - autoscaling:DescribeAutoScalingInstances
            Resource:
              - "*"
          - Sid: CreateGroups
            Effect: Allow
            Action:
              - autoscaling:CreateAutoScalingGroup
              - autoscaling:CreateOrUpdateTags
            Resource:
              - !Sub arn:${AWS::Partition}:autoscaling:${AWS::Region}:${AWS::AccountId}:autoScalingGroup:*:autoScalingGroupName/*-v???*
            Condition: {"StringLike": {"aws:RequestTag/cutover:service": ["*"]}}
          - Sid: ChangeOwnGroups
            Effect: Allow
            Action:
              - autoscaling:AttachTrafficSources
              - autoscaling:CompleteLifecycleAction
              - autoscaling:CreateOrUpdateTags
              - autoscaling:DeleteAutoScalingGroup
              - autoscaling:DeleteLifecycleHook
              - autoscaling:DeleteWarmPool
              - autoscaling:DetachInstances
              - autoscaling:DetachTrafficSources
              - autoscaling:EnableMetricsCollection
              - autoscaling:PutLifecycleHook
              - autoscaling:PutNotificationConfiguration
              - autoscaling:PutScalingPolicy
              - autoscaling:PutScheduledUpdateGroupAction
              - autoscaling:PutWarmPool
              - autoscaling:ResumeProcesses
              - autoscaling:SetInstanceProtection
              - autoscaling:SuspendProcesses
              - autoscaling:UpdateAutoScalingGroup
            Resource:
              - !Sub arn:${AWS::Partition}:autoscaling:${AWS::Region}:${AWS::AccountId}:autoScalingGroup:*:autoScalingGroupName/*
            Condition: {"StringLike": {"autoscaling:ResourceTag/cutover:service": ["*"]}}
          - Sid: ChangeHandedOverGroups
            Effect: Allow
            Action:
              - autoscaling:AttachTrafficSources
              - autoscaling:CompleteLifecycleAction
              - autoscaling:DeleteAutoScalingGroup
              - autoscaling:DeleteLifecycleHook
              - autoscaling:DeleteWarmPool
              - autoscaling:DetachTrafficSources
              - autoscaling:ResumeProcesses
              - autoscaling:SetInstanceProtection
              - autoscaling:SuspendProcesses
              - autoscaling:UpdateAutoScalingGroup
              - autoscaling:DeleteTags
            Resource:
              - !Sub arn:${AWS::Partition}:autoscaling:${AWS::Region}:${AWS::AccountId}:autoScalingGroup:*:autoScalingGroupName/*
            Condition: {"StringLike": {"autoscaling:ResourceTag/cutover:handed-over": ["*"]}}
          - Sid: RemoveFamilyGroups
            Effect: Allow
            Action:
              - autoscaling:CompleteLifecycleAction
              - autoscaling:DeleteAutoScalingGroup
              - autoscaling:DeleteLifecycleHook
              - autoscaling:DeleteWarmPool
              - autoscaling:DetachTrafficSources
              - autoscaling:ResumeProcesses
              - autoscaling:SetInstanceProtection
              - autoscaling:SuspendProcesses
              - autoscaling:UpdateAutoScalingGroup
            Resource:
              - !Sub arn:${AWS::Partition}:autoscaling:${AWS::Region}:${AWS::AccountId}:autoScalingGroup:*:autoScalingGroupName/*
            Condition: {"StringLike": {"autoscaling:ResourceTag/cutover:family": ["*"]}}
          - Sid: DeleteRetiredGroups
            Effect: Allow
            Action:
              - autoscaling:CompleteLifecycleAction
              - autoscaling:DeleteAutoScalingGroup
            Resource:
              - !Sub arn:${AWS::Partition}:autoscaling:${AWS::Region}:${AWS::AccountId}:autoScalingGroup:*:autoScalingGroupName/*
            Condition: {"StringLike": {"autoscaling:ResourceTag/cutover:retired": ["*"]}}
          - Sid: TagFailed
            Effect: Allow
            Action:
              - ec2:CreateTags
            Resource:
              - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:instance/*
            Condition: {"ForAllValues:StringEquals": {"aws:TagKeys": ["cutover:failed"]},"StringLike": {"aws:RequestTag/cutover:failed": ["*"],"ec2:ResourceTag/cutover:service": ["*"]}}
          - Sid: TerminateFailed
            Effect: Allow
            Action:
              - ec2:TerminateInstances
            Resource:
              - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:instance/*
            Condition: {"StringLike": {"ec2:ResourceTag/cutover:failed": ["*"]}}

  # A policy of its own, so that the names do not count against the size of the role's.
  InPlacePolicy:
    Type: AWS::IAM::ManagedPolicy
    Condition: HasInPlaceGroups
    Properties:
      Description: Lets cutover's function replace the instances of the groups in InPlaceGroups.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: ReleaseInPlace
            Effect: Allow
            Action:
              - autoscaling:CompleteLifecycleAction
              - autoscaling:DeleteWarmPool
              - autoscaling:DetachInstances
              - autoscaling:EnterStandby
              - autoscaling:ExitStandby
              - autoscaling:PutWarmPool
              - autoscaling:ResumeProcesses
              - autoscaling:SetInstanceProtection
              - autoscaling:SuspendProcesses
              - autoscaling:TerminateInstanceInAutoScalingGroup
              - autoscaling:UpdateAutoScalingGroup
            # Join takes only plain text between the names, so the condition sets the region.
            Resource: !Split
              - ","
              - !Sub
                - arn:*:autoscaling:*:*:autoScalingGroup:*:autoScalingGroupName/${Names}
                - Names: !Join [",arn:*:autoscaling:*:*:autoScalingGroup:*:autoScalingGroupName/", !Ref InPlaceGroups]
            Condition:
              StringEquals:
                aws:RequestedRegion: !Ref AWS::Region
          - Sid: ReadConsolesInPlace
            Effect: Allow
            Action:
              - ec2:GetConsoleOutput
            Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:instance/*
            Condition:
              StringLike:
                ec2:ResourceTag/aws:autoscaling:groupName: !Ref InPlaceGroups
          - Sid: TagFailedInPlace
            Effect: Allow
            Action:
              - ec2:CreateTags
            Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:instance/*
            Condition:
              ForAllValues:StringEquals:
                aws:TagKeys: ["cutover:failed"]
              StringLike:
                aws:RequestTag/cutover:failed: "*"
                ec2:ResourceTag/aws:autoscaling:groupName: !Ref InPlaceGroups

  FunctionRole:
    Type: AWS::IAM::Role
    Properties:
      Path: /cutover-stack/
      ManagedPolicyArns:
        - !Ref MetricsPolicy
        - !Ref GroupsPolicy
        - !If [HasInPlaceGroups, !Ref InPlacePolicy, !Ref AWS::NoValue]
        - !If
          - HasSubnets
          - !Sub arn:${AWS::Partition}:iam::aws:policy/service-role/AWSLambdaVPCAccessExecutionRole
          - !Ref AWS::NoValue
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: { Service: lambda.amazonaws.com }
            Action: sts:AssumeRole
          - !If
            - HasTrustedStacks
            - Effect: Allow
              Principal: { AWS: !Ref TrustedStacks }
              Action: sts:AssumeRole
            - !Ref AWS::NoValue
      Policies:
        - PolicyName: invocations
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt Log.Arn
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: !GetAtt DeadLetters.Arn
              - Effect: Allow
                Action: [sqs:DeleteMessage, sqs:GetQueueAttributes, sqs:ReceiveMessage]
                Resource:
                  - !GetAtt HookEvents.Arn
                  - !If [HasHookQueue, !Ref HookQueue, !Ref AWS::NoValue]
        - PolicyName: releases
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              # From here to Outputs, written by: go test ./internal/aws/iampolicy -update
              - Sid: ReadPublicParameters
                Effect: Allow
                Action:
                  - ssm:GetParameters
                Resource:
                  - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}::parameter/aws/service/*
              - Sid: ReadRecords
                Effect: Allow
                Action:
                  - dynamodb:GetItem
                  - dynamodb:Query
                  - dynamodb:Scan
                Resource:
                  - !Sub arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${TableName}
              - Sid: KeepRecords
                Effect: Allow
                Action:
                  - dynamodb:PutItem
                Resource:
                  - !Sub arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${TableName}
              - Sid: ReadConsoles
                Effect: Allow
                Action:
                  - ec2:GetConsoleOutput
                Resource:
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:instance/*
                Condition: {"StringLike": {"ec2:ResourceTag/cutover:service": ["*"]}}
              - Sid: CopyAlarms
                Effect: Allow
                Action:
                  - cloudwatch:DeleteAlarms
                  - cloudwatch:PutMetricAlarm
                  - cloudwatch:TagResource
                Resource:
                  - !Sub arn:${AWS::Partition}:cloudwatch:${AWS::Region}:${AWS::AccountId}:alarm:cutover/*-v*
              - Sid: FirstUseOfAutoScaling
                Effect: Allow
                Action:
                  - iam:CreateServiceLinkedRole
                Resource:
                  - "*"
                Condition: {"StringEquals": {"iam:AWSServiceName": ["autoscaling.amazonaws.com"]}}
              - Sid: Deregister
                Effect: Allow
                Action:
                  - elasticloadbalancing:DeregisterTargets
                Resource:
                  - !Sub arn:${AWS::Partition}:elasticloadbalancing:${AWS::Region}:${AWS::AccountId}:targetgroup/*
              - Sid: DeregisterFromClassic
                Effect: Allow
                Action:
                  - elasticloadbalancing:DeregisterInstancesFromLoadBalancer
                Resource:
                  - !Sub arn:${AWS::Partition}:elasticloadbalancing:${AWS::Region}:${AWS::AccountId}:loadbalancer/*
              - Sid: CopyTargetGroups
                Effect: Allow
                Action:
                  - elasticloadbalancing:AddTags
                  - elasticloadbalancing:CreateTargetGroup
                  - elasticloadbalancing:DeleteTargetGroup
                  - elasticloadbalancing:ModifyTargetGroupAttributes
                Resource:
                  - !Sub arn:${AWS::Partition}:elasticloadbalancing:${AWS::Region}:${AWS::AccountId}:targetgroup/*-cutover/*
              - Sid: ShiftWeights
                Effect: Allow
                Action:
                  - elasticloadbalancing:ModifyListener
                  - elasticloadbalancing:ModifyRule
                Resource:
                  - !Sub arn:${AWS::Partition}:elasticloadbalancing:${AWS::Region}:${AWS::AccountId}:listener-rule/app/*
                  - !Sub arn:${AWS::Partition}:elasticloadbalancing:${AWS::Region}:${AWS::AccountId}:listener/app/*
              - Sid: AddTestRules
                Effect: Allow
                Action:
                  - elasticloadbalancing:CreateRule
                Resource:
                  - !Sub arn:${AWS::Partition}:elasticloadbalancing:${AWS::Region}:${AWS::AccountId}:listener/app/*
                Condition: {"StringLike": {"aws:RequestTag/cutover:service": ["*"]}}
              - Sid: TagTestRules
                Effect: Allow
                Action:
                  - elasticloadbalancing:AddTags
                Resource:
                  - "*"
                Condition: {"StringEquals": {"elasticloadbalancing:CreateAction": ["CreateRule"]}}
              - Sid: DeleteTestRules
                Effect: Allow
                Action:
                  - elasticloadbalancing:DeleteRule
                Resource:
                  - !Sub arn:${AWS::Partition}:elasticloadbalancing:${AWS::Region}:${AWS::AccountId}:listener-rule/app/*
                Condition: {"StringLike": {"aws:ResourceTag/cutover:service": ["*"]}}
              - !If
                - HasUserPools
                - Sid: KeepSignIns
                  Effect: Allow
                  Action:
                    - cognito-idp:DescribeUserPoolClient
                  Resource: !Ref UserPools
                - !Ref AWS::NoValue
              - Sid: TryLaunches
                Effect: Allow
                Action:
                  - ec2:RunInstances
                Resource:
                  - "*"
              - Sid: TagOnCreation
                Effect: Allow
                Action:
                  - ec2:CreateTags
                Resource:
                  - "*"
                Condition: {"StringEquals": {"ec2:CreateAction": ["CreateLaunchTemplate", "RunInstances"]}}
              - Sid: PassRoles
                Effect: Allow
                Action:
                  - iam:PassRole
                Resource: !Ref PassableRoles
                Condition: {"StringEquals": {"iam:PassedToService": ["autoscaling.amazonaws.com", "autoscaling.amazonaws.com.cn", "ec2.amazonaws.com", "ec2.amazonaws.com.cn"]}}
              - Sid: CopyTemplates
                Effect: Allow
                Action:
                  - ec2:CreateLaunchTemplate
                Resource:
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:launch-template/*
                Condition: {"StringLike": {"aws:RequestTag/cutover:service": ["*"]}}
              - Sid: DeleteOwnTemplates
                Effect: Allow
                Action:
                  - ec2:DeleteLaunchTemplate
                Resource:
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:launch-template/*
                Condition: {"StringLike": {"ec2:ResourceTag/cutover:service": ["*"]}}
              - Sid: Detach
                Effect: Allow
                Action:
                  - states:StartExecution
                Resource:
                  - !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:cutover-${TableName}
              - Sid: Notify
                Effect: Allow
                Action:
                  - sns:Publish
                Resource:
                  - !Sub arn:${AWS::Partition}:sns:${AWS::Region}:${AWS::AccountId}:*
              - Sid: EncryptNotifications
                Effect: Allow
                Action:
                  - kms:Decrypt
                  - kms:GenerateDataKey*
                Resource:
                  - "*"
                Condition: {"StringLike": {"kms:EncryptionContext:aws:sns:topicArn": [!Sub "arn:${AWS::Partition}:sns:${AWS::Region}:${AWS::AccountId}:*"]}}
              - !If
                - HasImageParameters
                - Sid: ReadParameters
                  Effect: Allow
                  Action:
                    - ssm:GetParameters
                  Resource: !Ref ImageParameters
                - !Ref AWS::NoValue
              - !If
                - HasOtherTopics
                - Sid: NotifyElsewhere
                  Effect: Allow
                  Action:
                    - sns:Publish
                  Resource: !Ref OtherTopics
                - !Ref AWS::NoValue
              - !If
                - HasOtherTopics
                - Sid: EncryptNotificationsElsewhere
                  Effect: Allow
                  Action:
                    - kms:Decrypt
                    - kms:GenerateDataKey*
                  Resource:
                    - "*"
                  Condition: {"StringLike": {"kms:EncryptionContext:aws:sns:topicArn": !Ref OtherTopics}}
                - !Ref AWS::NoValue
              - Sid: PassServiceLinkedRole
                Effect: Allow
                Action:
                  - iam:PassRole
                Resource:
                  - !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:role/aws-service-role/autoscaling.amazonaws.com/*
                Condition: {"StringEquals": {"iam:PassedToService": ["autoscaling.amazonaws.com", "autoscaling.amazonaws.com.cn"]}}
              - Sid: RunFleetsInOtherStacks
                Effect: Allow
                Action:
                  - sts:AssumeRole
                Resource:
                  - !Sub arn:${AWS::Partition}:iam::*:role/cutover-stack/*

Outputs:
  Topic:
    Description: Subscribe to it to hear what the stack does, and its alarms.
    Value: !Ref Topic
  Role:
    Description: The function's role, for the TrustedStacks of other regions and accounts.
    Value: !GetAtt FunctionRole.Arn
  Log:
    Description: The function's log group.
    Value: !Ref Log
  StateMachine:
    Description: It runs the releases that the stack has taken over.
    Value: !Ref StateMachine
  DeadLetters:
    Description: The queue of the events that the function failed on.
    Value: !Ref DeadLetters
